/*
 * old-kernel COMMAND...
 *
 * Runs COMMAND as under Linux 4.18: later system calls fail with ENOSYS, and later flags of madvise
 * and userfaultfd with EINVAL.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The last call of Linux 4.18, and the last advice for madvise below that for poisoning. */
#define LAST_CALL SYS_rseq
#define LAST_ADVICE MADV_KEEPONFORK
#define USER_MODE_ONLY 1

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, length) BPF_JUMP(BPF_JMP | BPF_##test | BPF_K, value, 0, length)
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int main(int argc, char **argv)
{
	/* clang-format off */
	struct sock_filter rules[] = {
		LOAD(nr),
		IF(JGT, LAST_CALL, 1), FAIL(ENOSYS),
		IF(JEQ, SYS_madvise, 4), LOAD(args[2]), IF(JGT, LAST_ADVICE, 1), FAIL(EINVAL), ALLOW,
		IF(JEQ, SYS_userfaultfd, 3), LOAD(args[0]), IF(JSET, USER_MODE_ONLY, 1), FAIL(EINVAL),
		ALLOW,
	};
	/* clang-format on */
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	if (argc > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		execvp(argv[1], argv + 1);
	perror("old-kernel");
	return 1;
}
