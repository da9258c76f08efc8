/*
 * Preloaded into the collector and the private LTTng daemons, and never into the job. All that
 * leans on the insides of lttng-tools 2.13 is here; the recorder proves at start-up that it held.
 */
#include "base/environment.h"
#include "base/linkage.h"
#include "record/lttng/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NOBODY 65534

/* As orphans, these would go on writing while somebody else finishes the trace. */
__attribute__((constructor)) static void die_with_the_parent(void)
{
	if (!strcmp(program_invocation_short_name, "lttng-consumerd") ||
	    !strcmp(program_invocation_short_name, "lttng-crash"))
		prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/*
 * Root's daemon ignores LTTNG_HOME and is one for the whole machine, so root passes for somebody
 * else. It keeps its rights, which it may need to write the trace.
 */
VS_EXPORT uid_t getuid(void)
{
	uid_t uid = (uid_t)syscall(SYS_geteuid);

	return uid ? uid : NOBODY;
}

VS_EXPORT uid_t geteuid(void)
{
	return getuid();
}

static void set_sender(const struct msghdr *message, uid_t uid)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(message);

	if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_CREDENTIALS &&
	    !syscall(SYS_geteuid))
		((struct ucred *)CMSG_DATA(control))->uid = uid;
}

/* The kernel alone is told the truth: root in a container may not claim to be another user. */
VS_EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	set_sender(message, 0);
	return syscall(SYS_sendmsg, fd, message, flags);
}

VS_EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	ssize_t length = syscall(SYS_recvmsg, fd, message, flags);

	if (length > 0)
		set_sender(message, NOBODY);
	return length;
}

VS_EXPORT int fchown(int fd, uid_t owner, gid_t group)
{
	return 0;
}

/* The page on which a daemon announces itself is shared with the user's own daemon. Leave it. */
VS_EXPORT int shm_open(const char *name, int flags, mode_t mode)
{
	return memfd_create("lttng", MFD_CLOEXEC);
}

VS_EXPORT int shm_unlink(const char *name)
{
	return 0;
}

/* No TCP port for Java and Python agents. The daemon goes on without. */
VS_EXPORT int socket(int domain, int type, int protocol)
{
	if (domain == AF_UNIX)
		return (int)syscall(SYS_socket, domain, type, protocol);
	errno = EAFNOSUPPORT;
	return -1;
}

/* One buffer for each channel, not one for each CPU that the host could ever have. */
static int open_one_cpu(void)
{
	int fd = memfd_create("possible", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, "0\n", 2, 0) != 2) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool among_buffers(const char *path)
{
	const char *buffers = getenv(VS_ENV_BUFFERS);

	return buffers && !strncmp(path, buffers, strlen(buffers));
}

static bool room_is_short(void)
{
	const char *buffers = getenv(VS_ENV_BUFFERS);
	struct statfs system;

	return buffers && !statfs(buffers, &system) &&
	       vs_room_for_buffers(&system) < VS_TRAFFIC_BUFFER;
}

static int open_file(int folder, const char *path, int flags, va_list rest)
{
	mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;

	if (!strcmp(path, "/sys/devices/system/cpu/possible"))
		return open_one_cpu();
	if (flags & O_CREAT && among_buffers(path) && room_is_short()) {
		errno = ENOSPC;
		return -1;
	}
	return (int)syscall(SYS_openat, folder, path, flags, mode);
}

VS_EXPORT int open(const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_file(AT_FDCWD, path, flags, rest);
	va_end(rest);
	return fd;
}

VS_EXPORT int openat(int folder, const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_file(folder, path, flags, rest);
	va_end(rest);
	return fd;
}

/*
 * When a process ends, the daemons remove its buffers, with the last events of a killed one still
 * in them, and every empty folder, with that of a process that is just registering.
 */
VS_EXPORT int unlinkat(int folder, const char *path, int flags)
{
	char done[PATH_MAX];

	if (flags & AT_REMOVEDIR)
		return 0;
	if (!among_buffers(path))
		return (int)syscall(SYS_unlinkat, folder, path, flags);
	snprintf(done, sizeof(done), "%s" VS_DONE, path);
	return rename(path, done);
}

/*
 * A process's folder is named by program, pid and the second at which it registered, so one that
 * execs itself would overwrite its own trace. A serial number takes the place of the time.
 */
VS_EXPORT size_t strftime(char *text, size_t size, const char *format, const struct tm *time)
{
	static atomic_uint serial;

	if (!strcmp(format, "%Y%m%d-%H%M%S"))
		return (size_t)snprintf(text, size, "%u", ++serial);
	return strftime_l(text, size, format, time, newlocale(LC_ALL_MASK, "C", NULL));
}

/*
 * The daemon copies each process's metadata to a file in pieces as small as one character, with
 * 50,000 calls while all other ranks wait. An event's declaration is gathered and written whole.
 */
VS_EXPORT ssize_t write(int fd, const void *bytes, size_t length)
{
	static const char opening[] = "event {\n", ending[] = "\n};\n\n";
	static __thread struct {
		int fd;
		size_t used;
		char text[32768];
	} held;
	size_t used = held.used;
	bool opens = length >= strlen(opening) && !memcmp(bytes, opening, strlen(opening));
	bool joins = (used ? fd == held.fd : opens) && length <= sizeof(held.text) - used;

	if (joins) {
		memcpy(held.text + used, bytes, length);
		held.fd = fd;
		used = held.used += length;
		if (memcmp(held.text + used - strlen(ending), ending, strlen(ending)) != 0)
			return (ssize_t)length;
	}
	held.used = 0;
	if (used && syscall(SYS_write, held.fd, held.text, used) != (long)used && fd == held.fd)
		return -1;
	return joins ? (ssize_t)length : syscall(SYS_write, fd, bytes, length);
}

/* Most of those pieces are one letter of a label, each formatted by itself. */
VS_EXPORT int format_piece(char **text, int flag, const char *format,
			   va_list values) __asm__("__vasprintf_chk");

int format_piece(char **text, int flag, const char *format, va_list values)
{
	if (strcmp(format, "%c") != 0)
		return vasprintf(text, format, values);
	*text = malloc(2);
	if (!*text)
		return -1;
	memcpy(*text, (char[]){ (char)va_arg(values, int), 0 }, 2);
	return 1;
}

/* The consumer polls with sleeps of 100 and 200 ms, at its start and for each process that ends. */
VS_EXPORT int usleep(useconds_t microseconds)
{
	struct timespec span = { .tv_nsec = 1000L * MIN(microseconds, 1000) };

	return nanosleep(&span, NULL);
}

/* It also waits for each packet to reach the disk, while the ranks overwrite the next ones. */
VS_EXPORT int sync_file_range(int fd, off64_t offset, off64_t length, unsigned flags)
{
	return 0;
}

VS_EXPORT int posix_fadvise(int fd, off_t offset, off_t length, int advice)
{
	return 0;
}
