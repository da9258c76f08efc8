/*
 * What the headers of glibc 2.28 and Linux 4.18 lack. A build against them also runs on later
 * kernels, and must use what those offer. The numbers are the same on every architecture.
 */
#ifndef VS_BASE_KERNEL_H
#define VS_BASE_KERNEL_H

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426 /* Linux 5.1 */
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* 5.3 */
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438 /* 5.6 */
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441 /* 5.11 */
#endif
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* 5.14 */
#define MADV_POPULATE_WRITE 23
#endif

static inline pid_t vs_thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}

#endif
