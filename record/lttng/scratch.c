#include "record/lttng/scratch.h"

#include "base/environment.h"
#include "record/lttng/sizes.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME VS_SCRATCH_PREFIX "XXXXXX"
#define LONGEST_SOCKET "/" NAME "/" VS_SCRATCH_HOME "XXXXXX/.lttng/ustconsumerd64/command"
#define LONGEST_PLACE (sizeof(((struct sockaddr_un *)NULL)->sun_path) - sizeof(LONGEST_SOCKET))
#define AMPLE (512 * VS_MIB)
/* For the recorder's own rings, and what a rank leaves free. */
#define BASE_BYTES (8 * VS_MIB)
#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42
#define CEPH_MAGIC 0x00c36400
#define LUSTRE_MAGIC 0x0bd00bd0
#define GPFS_MAGIC 0x47504653
#define BEEGFS_MAGIC 0x19830326
#define PANFS_MAGIC 0xaad7aaea
#define ZFS_MAGIC 0x2fc12fc1

char *vs_program_in(char path[PATH_MAX], const char *scratch, const char *name)
{
	char link[PATH_MAX], programs[PATH_MAX];

	vs_path(link, scratch, VS_SCRATCH_PROGRAMS);
	/* The loader splits LD_PRELOAD at spaces and colons, and expands what follows a dollar. */
	return vs_path(path,
		       realpath(link, programs) && !strpbrk(programs, " :$") ? programs : link,
		       name);
}

static bool is_shared(const struct statfs *system)
{
	static const uint32_t networked[] = { NFS_SUPER_MAGIC, CIFS_MAGIC, SMB2_MAGIC,
					      CEPH_MAGIC,      V9FS_MAGIC, AFS_SUPER_MAGIC,
					      LUSTRE_MAGIC,    GPFS_MAGIC, BEEGFS_MAGIC,
					      PANFS_MAGIC };

	for (size_t i = 0; i < VS_COUNT(networked); i++)
		if ((uint32_t)system->f_type == networked[i])
			return true;
	return false;
}

/* Resolves `place`. Returns NULL if it will do, else why not. */
static const char *check_place(const char *place, uint64_t need, char resolved[PATH_MAX])
{
	struct statfs system;

	if (!realpath(place, resolved) || statfs(resolved, &system) || access(resolved, W_OK))
		return strerror(errno);
	if (strlen(resolved) > LONGEST_PLACE)
		return "its path is too long for the sockets below it";
	if (strpbrk(resolved, " :$\t\n"))
		return "its path holds white space, a colon or a dollar sign";
	if (is_shared(&system))
		return "it is on a network file system, and buffers must be local";
	if ((uint32_t)system.f_type == BTRFS_SUPER_MAGIC || system.f_type == ZFS_MAGIC)
		return "it copies on write, so a rank would die of SIGBUS if it filled up";
	if (vs_room_on(&system) < need)
		return "it has too little free space";
	return NULL;
}

static const char *chosen_place(void)
{
	const char *chosen = getenv(VS_ENV_SCRATCH);

	return chosen && *chosen ? chosen : NULL;
}

const char *const *vs_scratch_places(void)
{
	static const char *places[4];

	places[0] = chosen_place() ?: getenv("TMPDIR") ?: "/tmp";
	places[1] = chosen_place() ? NULL : "/tmp";
	places[2] = "/dev/shm";
	return places;
}

void vs_visit_scratch_folders(void (*visit)(const char *scratch))
{
	char place[PATH_MAX], scratch[PATH_MAX];

	for (const char *const *each = vs_scratch_places(); *each; each++) {
		DIR *folder = realpath(*each, place) ? opendir(place) : NULL;

		for (const char *name; (name = vs_next_name(folder));)
			if (!strncmp(name, VS_SCRATCH_PREFIX, strlen(VS_SCRATCH_PREFIX)))
				visit(vs_path(scratch, place, name));
		vs_close_folder(folder);
	}
}

static int choose_place(char resolved[PATH_MAX], int ranks)
{
	uint64_t need = BASE_BYTES + VS_RANK_BYTES * (uint64_t)MAX(ranks, 1);
	const char *why = NULL;

	if (!chosen_place() && !check_place("/dev/shm", MAX(need, AMPLE), resolved))
		return 0;
	for (const char *const *place = vs_scratch_places(); *place; place++) {
		why = check_place(*place, need, resolved);
		if (!why)
			return 0;
	}
	if (chosen_place())
		vs_say("cannot use %s=%s for %" PRIu64 " MiB of buffers: %s", VS_ENV_SCRATCH,
		       chosen_place(), need / VS_MIB, why);
	else
		vs_say("none of /dev/shm, $TMPDIR and /tmp can hold %" PRIu64
		       " MiB of buffers; set %s to a local folder that can",
		       need / VS_MIB, VS_ENV_SCRATCH);
	return -ENOSPC;
}

int vs_lock_scratch(const char *scratch, int how)
{
	int fd = open(scratch, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), error = EPERM;
	struct stat folder;

	if (fd < 0)
		return -errno;
	if (!fstat(fd, &folder) && folder.st_uid == geteuid()) {
		if (!flock(fd, how))
			return fd;
		error = errno;
	}
	close(fd);
	return -error;
}

static int make_folder(char scratch[PATH_MAX], int ranks)
{
	char place[PATH_MAX];
	int error;

	if (*scratch)
		return mkdir(scratch, 0700) ? vs_fail(-errno, "cannot make %s", scratch) : 0;
	error = choose_place(place, ranks);
	if (!error && !mkdtemp(vs_path(scratch, place, NAME)))
		error = vs_fail(-errno, "cannot make a scratch folder in %s", place);
	return error;
}

int vs_create_scratch(char scratch[PATH_MAX], int ranks, const char *part, const char *programs)
{
	int lock = make_folder(scratch, ranks), error;
	char path[PATH_MAX] = "a lock";

	if (lock)
		return lock;
	lock = vs_lock_scratch(scratch, LOCK_SH);
	if (lock >= 0 && !mkdir(vs_path(path, scratch, VS_JOURNAL_FOLDER), 0700) &&
	    !symlink(part, vs_path(path, scratch, VS_SCRATCH_PART)) &&
	    !symlink(programs, vs_path(path, scratch, VS_SCRATCH_PROGRAMS)))
		return lock;
	error = vs_fail(lock < 0 ? lock : -errno, "cannot make %s", path);
	vs_remove_tree(scratch);
	if (lock >= 0)
		close(lock);
	return error;
}
