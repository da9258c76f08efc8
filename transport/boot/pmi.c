/* The line protocol of PMI-1, which Hydra and `srun --mpi=pmi2` both speak. */
#include "transport/boot/boot.h"

#include "base/mixing.h"
#include "base/units.h"
#include "transport/boot/hex.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINE 1024
#define PARENT_KEY "verbscope-parent"
/* Hydra has room for 1,000 lines in one request. */
#define MAX_SPAWN_LINES 990
#define LINES_PER_PROGRAM 18

static int launcher = -1;
static char space[MAX_LINE / 2], answer[MAX_LINE];

__attribute__((format(printf, 1, 2))) static void tell(const char *format, ...)
{
	char *line;
	va_list arguments;
	ssize_t length, done = 0;

	va_start(arguments, format);
	length = vasprintf(&line, format, arguments);
	va_end(arguments);
	if (length < 0)
		VS_DIE("no memory for a request to the launcher");
	while (done < length) {
		ssize_t written = write(launcher, line + done, (size_t)(length - done));

		if (written < 0 && errno != EINTR)
			VS_DIE("cannot write to the launcher (PMI_FD=%d): %m", launcher);
		done += written > 0 ? written : 0;
	}
	free(line);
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
static bool is_granted(const char *command)
{
	size_t length = 0;

	while (!length || answer[length - 1] != '\n') {
		ssize_t got = read(launcher, answer + length, sizeof(answer) - length);

		if (!got || (got < 0 && errno != EINTR))
			VS_DIE("the launcher has gone (PMI_FD=%d)", launcher);
		length += got > 0 ? (size_t)got : 0;
	}
	answer[length - 1] = '\0';
	return !strcmp(field("cmd="), command) && !strtol(field(" rc="), NULL, 10);
}

static void expect(const char *command)
{
	if (!is_granted(command))
		VS_DIE("expected %s from the launcher, which said: %s", command, answer);
}

static void publish(const void *card, size_t size)
{
	char text[2 * VS_MAX_CARD + 1] = "";

	vs_to_hex(text, card, size);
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
	if (!vs_from_hex(card, size, text))
		VS_DIE("the launcher has garbled the address of rank %d: %s", rank, text);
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

/* The protocol cannot quote. A line ends a value, and "endcmd" at a line's end the request. */
static bool can_pass(const char *text)
{
	size_t length = strlen(text ?: ""), end = strlen("endcmd");

	return !text ||
	       !(strchr(text, '\n') || (length >= end && !strcmp(text + length - end, "endcmd")));
}

static const char *check_programs(const struct vs_program *programs, int count)
{
	int lines = 0;

	for (const struct vs_program *each = programs; each < programs + count; each++) {
		bool passes = can_pass(each->command) && can_pass(each->host) &&
			      can_pass(each->hostfile) && can_pass(each->wdir) &&
			      can_pass(each->path);

		lines += LINES_PER_PROGRAM;
		for (char *const *word = each->arguments; word && *word; word++, lines++)
			passes &= can_pass(*word);
		if (!passes)
			return "PMI-1 cannot pass a word that has a line break, or ends in "
			       "'endcmd'";
	}
	return lines > MAX_SPAWN_LINES ? "PMI-1 cannot pass so many programs and arguments" : NULL;
}

static void tell_hints(const struct vs_program *program)
{
	const char *hints[][2] = { { "host", program->host },
				   { "hostfile", program->hostfile },
				   { "wdir", program->wdir },
				   { "path", program->path } };
	int count = 0;

	for (size_t i = 0; i < VS_COUNT(hints); i++)
		count += hints[i][1] != NULL;
	tell("info_num=%d\n", count);
	for (size_t i = 0, n = 0; i < VS_COUNT(hints); n += hints[i++][1] != NULL)
		if (hints[i][1])
			tell("info_key_%zu=%s\ninfo_val_%zu=%s\n", n, hints[i][0], n, hints[i][1]);
}

static const char *spawn(const struct vs_program *programs, int count, const char *port)
{
	const char *refusal = check_programs(programs, count);

	if (refusal)
		return refusal;
	for (int i = 0; i < count; i++) {
		int words = 0;

		tell("mcmd=spawn\nnprocs=%d\nexecname=%s\ntotspawns=%d\nspawnssofar=%d\n",
		     programs[i].processes, programs[i].command, count, i + 1);
		for (char *const *word = programs[i].arguments; word && *word; word++)
			tell("arg%d=%s\n", ++words, *word);
		tell("argcnt=%d\npreput_num=1\npreput_key_0=" PARENT_KEY "\npreput_val_0=%s\n",
		     words, port);
		tell_hints(&programs[i]);
		tell("endcmd\n");
	}
	return is_granted("spawn_result") ? NULL : answer;
}

static bool add_service(const char *service, const char *port)
{
	tell("cmd=publish_name service=verbscope-%lx port=%s\n", vs_key_of_service(service), port);
	return is_granted("publish_result");
}

static bool remove_service(const char *service)
{
	tell("cmd=unpublish_name service=verbscope-%lx\n", vs_key_of_service(service));
	return is_granted("unpublish_result");
}

static bool find_service(const char *service, char port[VS_MAX_PORT])
{
	tell("cmd=lookup_name service=verbscope-%lx\n", vs_key_of_service(service));
	return is_granted("lookup_result") &&
	       snprintf(port, VS_MAX_PORT, "%s", field(" port=")) > 0;
}

/* Only a job that this library has spawned has the key. */
static void find_parent(void)
{
	tell("cmd=get kvsname=%s key=" PARENT_KEY "\n", space);
	if (is_granted("get_result"))
		snprintf(vs_boot.parent_port, VS_MAX_PORT, "%.*s", VS_MAX_PORT - 1,
			 field(" value="));
}

void vs_start_pmi(int fd)
{
	static const struct vs_launcher pmi = { publish,      fetch,	   enter_fence,
						fence_passed, finish,	   abort_job,
						spawn,	      add_service, remove_service,
						find_service };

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
	vs_boot.job = vs_mix_text(space, strlen(space));
	tell("cmd=get_universe_size\n");
	expect("universe_size");
	vs_boot.universe = (int)strtol(field(" size="), NULL, 10);
	if (getenv("PMI_SPAWNED"))
		find_parent();
}
