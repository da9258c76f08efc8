/* The line protocol of PMI-1, which Hydra and `srun --mpi=pmi2` both speak. */
#include "transport/boot/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINE 1024

static int launcher = -1;
static char space[MAX_LINE / 2], answer[MAX_LINE];

__attribute__((format(printf, 1, 2))) static void tell(const char *format, ...)
{
	char line[MAX_LINE];
	va_list arguments;
	ssize_t length, done = 0;

	va_start(arguments, format);
	length = vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	while (done < length) {
		ssize_t written = write(launcher, line + done, (size_t)(length - done));

		if (written < 0 && errno != EINTR)
			VS_DIE("cannot write to the launcher (PMI_FD=%d): %m", launcher);
		done += written > 0 ? written : 0;
	}
}

/* The value of `key`, such as " rc=", in the latest answer; or "". */
static const char *field(const char *key)
{
	static char value[MAX_LINE];
	const char *at = strstr(answer, key);

	at = at ? at + strlen(key) : "";
	snprintf(value, sizeof(value), "%.*s", (int)strcspn(at, " "), at);
	return value;
}

/* The launcher speaks only when asked, so nothing follows the line's end. */
static void expect(const char *command)
{
	size_t length = 0;

	while (!length || answer[length - 1] != '\n') {
		ssize_t got = read(launcher, answer + length, sizeof(answer) - length);

		if (!got || (got < 0 && errno != EINTR))
			VS_DIE("the launcher has gone (PMI_FD=%d)", launcher);
		length += got > 0 ? (size_t)got : 0;
	}
	answer[length - 1] = '\0';
	if (strcmp(field("cmd="), command) || strtol(field(" rc="), NULL, 10))
		VS_DIE("expected %s from the launcher, which said: %s", command, answer);
}

static void publish(const void *card, size_t size)
{
	char text[2 * VS_MAX_CARD + 1] = "";

	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 * i, "%02x", ((const unsigned char *)card)[i]);
	tell("cmd=put kvsname=%s key=verbscope-%d value=%s\n", space, vs_boot.rank, text);
	expect("put_result");
}

static void fetch(int rank, void *card, size_t size)
{
	const char *text;

	tell("cmd=get kvsname=%s key=verbscope-%d\n", space, rank);
	expect("get_result");
	text = field(" value=");
	if (strlen(text) != 2 * size)
		VS_DIE("rank %d runs another release of this library", rank);
	if (text[strspn(text, "0123456789abcdefABCDEF")])
		VS_DIE("the launcher has garbled the address of rank %d: %s", rank, text);
	for (size_t i = 0; i < size; i++, text += 2)
		((unsigned char *)card)[i] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
}

static void enter_fence(void)
{
	tell("cmd=barrier_in\n");
}

static bool fence_passed(int wait_ms)
{
	if (poll(&(struct pollfd){ .fd = launcher, .events = POLLIN }, 1, wait_ms) <= 0)
		return false;
	expect("barrier_out");
	return true;
}

static void finish(void)
{
	tell("cmd=finalize\n");
	expect("finalize_ack");
	close(launcher);
}

static void abort_job(int status)
{
	tell("cmd=abort exitcode=%d\n", status);
}

void vs_start_pmi(int fd)
{
	static const struct vs_launcher pmi = { publish,      fetch,  enter_fence,
						fence_passed, finish, abort_job };

	launcher = fd;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	tell("cmd=init pmi_version=1 pmi_subversion=1\n");
	expect("response_to_init");
	vs_boot.launcher = &pmi;
	tell("cmd=get_appnum\n");
	expect("appnum");
	vs_boot.appnum = (int)strtol(field(" appnum="), NULL, 10);
	tell("cmd=get_my_kvsname\n");
	expect("my_kvsname");
	snprintf(space, sizeof(space), "%s", field(" kvsname="));
}
