/*
 * The bundled MPI's side of PMI-1. The input is all that the launcher says during a job.
 *
 * libFuzzer: -max_len=2048
 */
#include "tests/fuzz/ending.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <poll.h>

#define CARD 4

static const uint8_t *unread, *input_end;

/* A read stops at the end of a line; and at a tab, so that lines also come in pieces. */
static ssize_t hear(char *to, size_t room)
{
	size_t length = 0;

	while (length < room && unread < input_end) {
		to[length++] = (char)*unread++;
		if (to[length - 1] == '\n' || to[length - 1] == '\t')
			break;
	}
	return (ssize_t)length;
}

/* Whatever the launcher has said, each request is one whole line. */
static ssize_t say(const char *line, size_t length)
{
	VS_HOLDS(length > 4 && !memcmp(line, "cmd=", 4) && strnlen(line, length) == length);
	VS_HOLDS(memchr(line, '\n', length) == line + length - 1);
	return (ssize_t)length;
}

#define read(fd, to, room) hear(to, room)
#define write(fd, line, length) say(line, length)
#define poll(...) 1
#include "transport/boot/pmi.c"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t own[VS_MAX_CARD] = { 0 }, other[CARD];
	char text[2 * CARD + 1];

	unread = data;
	input_end = data + size;
	if (setjmp(vs_job_ended))
		return 0;
	vs_start_pmi(-1);
	vs_boot.launcher->publish(own, sizeof(own));
	vs_boot.launcher->enter_fence();
	vs_boot.launcher->fence_passed(0);
	vs_boot.launcher->fetch(1, other, sizeof(other));
	/* A card that is taken is the one that was sent. */
	snprintf(text, sizeof(text), "%02x%02x%02x%02x", other[0], other[1], other[2], other[3]);
	VS_HOLDS(!strcasecmp(text, field(" value=")));
	vs_boot.launcher->finish();
	return 0;
}
