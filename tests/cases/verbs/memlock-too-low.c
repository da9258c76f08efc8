// A rank runs with a locked-memory limit of 1 MiB and registers a buffer of 4 MiB.
// ranks: 1
// expect: registration-failed/memlock 0
// seen: ibv_reg_mr fails with ENOMEM; exit 1
#include "rig.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// Stands in for the limit that an unprivileged job inherits from its batch system.
static void limit_locked_memory(rlim_t bytes)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[2] = { 0 };
	CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
	CHECK(syscall(SYS_capset, &header, none));
}

int main(void)
{
	limit_locked_memory(MIB);
	rig_start();
	struct ibv_mr *control = make_mr(16 * KIB);
	struct ibv_mr *data = make_mr(4 * MIB); /* CAUSE */
	CHECK(ibv_dereg_mr(data));
	CHECK(ibv_dereg_mr(control));
}
