#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Columns of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE = 3, PARENT = 4, FLAGS = 9, THREADS = 20, STARTED = 22, EXIT_CODE = 52 };
#define PF_EXITING 0x4

bool vs_numbered_path(char *path, size_t size, const char *before, unsigned number,
		      const char *after)
{
	char digits[12], *first = digits + sizeof(digits) - 1;

	*first = '\0';
	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	if (strlen(before) + strlen(first) + strlen(after) >= size)
		return false;
	stpcpy(stpcpy(stpcpy(path, before), first), after);
	return true;
}

int vs_read_small_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	ssize_t length;

	if (fd < 0)
		return -errno;
	length = read(fd, text, size - 1);
	error = length < 0 ? -errno : 0;
	close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return error;
}

int vs_read_proc_stat(pid_t id, struct vs_proc_stat *stat)
{
	char path[40], text[1200] = "";
	const char *at;
	int error;

	*stat = (struct vs_proc_stat){ .exit_status = -1 };
	vs_numbered_path(path, sizeof(path), "/proc/", (unsigned)id, "/stat");
	error = vs_read_small_file(path, text, sizeof(text));
	if (error)
		return error;
	/* The second column is the program's name, which may hold anything. */
	at = strrchr(text, ')');
	if (!at)
		return -ESRCH;
	for (int column = STATE; (at = strchr(at, ' ')); column++) {
		unsigned long long value = strtoull(++at, NULL, 10);

		if (column == STATE)
			stat->state = *at;
		else if (column == PARENT)
			stat->parent = (pid_t)value;
		else if (column == FLAGS)
			stat->exiting = value & PF_EXITING;
		else if (column == THREADS)
			stat->threads = (int)value;
		else if (column == STARTED)
			stat->started = value;
		else if (column == EXIT_CODE)
			stat->exit_status = (int)value;
	}
	return 0;
}
