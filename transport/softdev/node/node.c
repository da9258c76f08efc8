/*
 * UCX takes a device only if it can see its character file in /dev/infiniband, where only root
 * could make one. This preload answers for that one path with /dev/null, which UCX never opens.
 */
#include "transport/softdev/fabric.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under names of their own, because libc's declarations promise a path that is not NULL. */
#pragma GCC visibility push(default)
int vs_stat(const char *path, struct stat *status) __asm__("stat");
int vs_old_stat(int version, const char *path, struct stat *status) __asm__("__xstat");
int vs_access(const char *path, int mode) __asm__("access");
#pragma GCC visibility pop

_Static_assert(sizeof(struct stat) == sizeof(struct stat64), "one layout must serve all callers");

static const char *redirect(const char *path)
{
	return path && !strcmp(path, "/dev/infiniband/" VS_DEVICE_FILE) ? "/dev/null" : path;
}

int vs_stat(const char *path, struct stat *status)
{
	return (int)syscall(SYS_newfstatat, AT_FDCWD, redirect(path), status, 0);
}

/* What programs built against glibc before 2.33 call. */
int vs_old_stat(int version, const char *path, struct stat *status)
{
	return vs_stat(path, status);
}

int vs_access(const char *path, int mode)
{
	return (int)syscall(SYS_faccessat, AT_FDCWD, redirect(path), mode);
}
