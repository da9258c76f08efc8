#include "inspect/progress.h"

#include "base/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_DRAWING_US 1000000
#define NEXT_DRAWING_US 200000
#define LINE_NS (60 * VS_SECOND)
#define WIPE "\r\033[K"

static const char cells[] = "##############################";
enum { CELLS = sizeof(cells) - 1, TEXT_COLUMNS = sizeof("Reading [] 100%") };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned readings = 1, begun;
static _Atomic int percent;
static bool is_drawn, is_over;
static uint64_t next_line_ns; /* where there is no bar; else 0 */

/* A line that wrapped could not be wiped. */
static void draw(void)
{
	struct winsize window = { 0 };
	int width = CELLS, done = percent;

	if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &window) && window.ws_col)
		width = MIN(width, window.ws_col - TEXT_COLUMNS);
	if (width <= 0 || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	dprintf(STDERR_FILENO, WIPE "Reading [%-*.*s] %3d%%", width, width * done / 100, cells,
		done);
	is_drawn = true;
}

/* A thread of its own, as opening a large trace and judging it take time without any events. */
static void *keep_drawing(void *unused)
{
	bool goes_on = true;

	for (useconds_t pause = FIRST_DRAWING_US; goes_on; pause = NEXT_DRAWING_US) {
		usleep(pause);
		pthread_mutex_lock(&lock);
		goes_on = !is_over;
		if (goes_on)
			draw();
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

void vs_expect_readings(unsigned count)
{
	readings = count;
}

void vs_begin_reading(void)
{
	const char *terminal = getenv("TERM");
	sigset_t all, before;
	pthread_t thread;

	if (begun++)
		return;
	if (!isatty(STDERR_FILENO) || !terminal || !strcmp(terminal, "dumb")) {
		next_line_ns = vs_now() + LINE_NS;
		return;
	}
	atexit(vs_end_progress);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pthread_create(&thread, NULL, keep_drawing, NULL))
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void vs_show_progress(double part)
{
	percent = (int)(100 * (begun - 1 + part) / MAX(readings, begun));
	if (!next_line_ns || is_over || vs_now() < next_line_ns)
		return;
	dprintf(STDERR_FILENO, "verbscope: has read %d%% of the trace\n", percent);
	next_line_ns = vs_now() + LINE_NS;
}

/* Only the main thread writes `is_over`, so it may read it without the lock. */
void vs_end_progress(void)
{
	if (is_over || !begun)
		return;
	pthread_mutex_lock(&lock);
	is_over = true;
	if (is_drawn)
		dprintf(STDERR_FILENO, WIPE);
	pthread_mutex_unlock(&lock);
}

void vs_finish_reading(void)
{
	if (begun >= readings)
		vs_end_progress();
}

void vs_make_way_for_output(void)
{
	static bool is_a_file;
	struct stat output;

	if (is_over || is_a_file || !begun)
		return;
	is_a_file = !fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode);
	if (!is_a_file)
		vs_end_progress();
}
