#include "record/lttng/user.h"

#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Of the range that distributions leave unused. They differ, as LTTng keeps a file for each. */
#define OTHER_USER 65530
#define NAMESPACE_USER 65531

/* It keeps root's way with files, and nothing else. A file server does not honour that. */
static bool become_other_user(const char *output)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	const uint32_t files = CAP_TO_MASK(CAP_DAC_OVERRIDE);
	struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = { { files, files, files } };

	if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) ||
	    setresuid(OTHER_USER, OTHER_USER, OTHER_USER))
		return false;
	if (access(output, W_OK)) {
		(void)!setresuid(0, 0, 0);
		return false;
	}
	return !syscall(SYS_capset, &header, kept) &&
	       !prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0);
}

static bool write_map(const char *path, unsigned inside, unsigned outside)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && dprintf(fd, "%u %u 1\n", inside, outside) > 0;

	return !close(fd) && done;
}

/* Where root is the only user, as in a rootless container, it takes another number. */
static bool renumber_root(void)
{
	gid_t group = getegid();
	int fd;

	if (prctl(PR_SET_DUMPABLE, 1) || unshare(CLONE_NEWUSER))
		return false;
	fd = open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC);
	dprintf(fd, "deny");
	close(fd);
	return write_map("/proc/self/uid_map", NAMESPACE_USER, 0) &&
	       write_map("/proc/self/gid_map", group, group);
}

int vs_stop_being_root(const char *output)
{
	if (geteuid() || become_other_user(output) || renumber_root())
		return 0;
	return vs_fail(-errno,
		       "root needs to change its user, or to make a user namespace, to run an "
		       "LTTng daemon of its own; and can do neither");
}
