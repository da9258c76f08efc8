#include "record/space.h"

#include "base/files.h"
#include "base/units.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPACE_AT_HOME (1024 * VS_MIB)

uint64_t vs_usual_space(const char *folder)
{
	const char *home = getenv("HOME") ?: "";
	size_t length = strlen(home);

	while (length && home[length - 1] == '/')
		length--;
	return length && !strncmp(folder, home, length) && strchr("/", folder[length])
		       ? SPACE_AT_HOME
		       : VS_ANY_SPACE;
}

static char *mark_path(char path[PATH_MAX], const char *folder, uint64_t space)
{
	char name[32];

	snprintf(name, sizeof(name), ".full-%" PRIu64, space);
	return vs_path(path, folder, name);
}

static bool takes_more_than(const char *folder, uint64_t bytes)
{
	FTS *tree = fts_open((char *[]){ (char *)folder, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	uint64_t sum = 0;

	if (!tree)
		return false;
	for (const FTSENT *entry; sum <= bytes && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F)
			sum += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
	fts_close(tree);
	return sum > bytes;
}

void vs_measure_folder(const char *folder, uint64_t space)
{
	char path[PATH_MAX];
	struct stat status;

	if (space == VS_ANY_SPACE)
		return;
	unlink(mark_path(path, folder, space));
	if (takes_more_than(folder, space) && !mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0) &&
	    !stat(folder, &status))
		utimensat(AT_FDCWD, path, (struct timespec[]){ status.st_mtim, status.st_mtim }, 0);
}

bool vs_is_full(const char *folder, uint64_t space)
{
	struct stat mark, status;
	char path[PATH_MAX];

	return !stat(mark_path(path, folder, space), &mark) && !stat(folder, &status) &&
	       mark.st_mtim.tv_sec == status.st_mtim.tv_sec &&
	       mark.st_mtim.tv_nsec == status.st_mtim.tv_nsec;
}
