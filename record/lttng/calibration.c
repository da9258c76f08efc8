#include "record/lttng/calibration.h"

#include "base/files.h"
#include "base/procfs.h"
#include "journal/files.h"
#include "record/lttng/scratch.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define READINGS 5
/* Two readings must be so far apart to give a rate. */
#define FIRST_SPAN_NS (20 * VS_MS)
#define SPAN_NS VS_SECOND
#define TOLERANCE_NS 2000
/* More than steering can cause: the machine was suspended or moved. */
#define JUMP_NS ((int64_t)(10 * VS_MS))

bool vs_counter_is_steady(void)
{
	char source[32] = "";

	vs_read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource",
			   source, sizeof(source));
	return !strcmp(source, VS_COUNTER_SOURCE "\n");
}

/* Of several tries, the one that was interrupted least. */
static struct vs_line read_both(void)
{
	uint64_t shortest = UINT64_MAX;
	struct vs_line best = { 0 };

	for (int i = 0; i < READINGS; i++) {
		uint64_t before = vs_stamp(true), ns = vs_now(), span = vs_stamp(true) - before;

		if (span < shortest)
			best = (struct vs_line){ .stamp = before + span / 2, .ns = ns };
		shortest = MIN(shortest, span);
	}
	return best;
}

static int open_lines(const char *scratch)
{
	char path[PATH_MAX];

	return open(vs_path(path, scratch, VS_SCRATCH_CALIBRATION),
		    O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

/* The file begins with a reading that has no rate. */
int vs_begin_calibration(const char *scratch)
{
	struct vs_line first = read_both();
	int fd = open_lines(scratch);
	int error = fd >= 0 && write(fd, &first, sizeof(first)) == sizeof(first) ? 0 : -errno;

	if (fd >= 0)
		close(fd);
	return error;
}

static bool add_line(struct vs_calibration *calibration, struct vs_line line)
{
	struct vs_line *lines =
		reallocarray(calibration->lines, calibration->count + 1, sizeof(line));

	if (!lines)
		return false;
	calibration->lines = lines;
	if (write(calibration->fd, &line, sizeof(line)) != sizeof(line))
		return false;
	lines[calibration->count++] = line;
	return true;
}

static uint64_t rate_between(const struct vs_line *from, const struct vs_line *to)
{
	return (uint64_t)(((unsigned __int128)(to->ns - from->ns) << 32) /
			  MAX(to->stamp - from->stamp, 1));
}

bool vs_open_calibration(struct vs_calibration *calibration, const char *scratch, bool has_counter)
{
	int fd = open_lines(scratch);
	size_t count = fd < 0 ? 0 : (size_t)lseek(fd, 0, SEEK_END) / sizeof(struct vs_line);
	struct vs_line first;
	uint64_t passed;

	*calibration = (struct vs_calibration){ has_counter, fd, calloc(count + 1, sizeof(first)),
						count, read_both() };
	if (!count || !calibration->lines ||
	    pread(fd, calibration->lines, count * sizeof(first), 0) < 0)
		return false;
	if (count > 1 || !has_counter)
		return true;
	first = *calibration->lines;
	passed = vs_now() - first.ns;
	vs_sleep(FIRST_SPAN_NS - MIN(passed, FIRST_SPAN_NS));
	calibration->measured = read_both();
	first.rate = rate_between(&first, &calibration->measured);
	return add_line(calibration, first);
}

uint64_t vs_time_of(const struct vs_calibration *calibration, uint64_t stamp)
{
	size_t low = 1, high = calibration->count - 1;
	const struct vs_line *line;

	if (!calibration->has_counter)
		return stamp;
	if (stamp >= calibration->lines[high].stamp)
		low = high;
	while (low < high) {
		size_t middle = high - (high - low) / 2;

		if (calibration->lines[middle].stamp <= stamp)
			low = middle;
		else
			high = middle - 1;
	}
	line = &calibration->lines[low];
	return line->ns +
	       (uint64_t)((unsigned __int128)(stamp - MIN(stamp, line->stamp)) * line->rate >> 32);
}

/* A new line goes on from the last, and is aimed to meet the clock after as long again. */
uint64_t vs_calibrate(struct vs_calibration *calibration)
{
	struct vs_line now, line;
	uint64_t span;
	int64_t error;

	if (!calibration->has_counter)
		return vs_now();
	line = now = read_both();
	error = (int64_t)(now.ns - vs_time_of(calibration, now.stamp));
	span = now.ns - calibration->measured.ns;
	if (llabs(error) > JUMP_NS) {
		line.rate = calibration->lines[calibration->count - 1].rate;
	} else if (span >= SPAN_NS && llabs(error) > TOLERANCE_NS) {
		struct vs_line aim = { .stamp = now.stamp, .ns = now.ns + (uint64_t)error };

		line.ns -= (uint64_t)error;
		line.rate = rate_between(&calibration->measured, &aim);
	}
	if (line.rate && add_line(calibration, line))
		calibration->measured = now;
	return now.stamp;
}
