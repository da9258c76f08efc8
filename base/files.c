#include "base/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>

int vs_copy_bytes(int to, int from, off_t offset, off_t length)
{
	while (length > 0) {
		ssize_t sent = sendfile(to, from, &offset, (size_t)length);

		if (sent <= 0)
			return sent ? -errno : -EIO;
		length -= sent;
	}
	return 0;
}

char *vs_path(char path[PATH_MAX], const char *folder, const char *name)
{
	if (!*folder || snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
		*path = '\0';
	return path;
}

const char *vs_next_name(DIR *folder)
{
	const struct dirent *entry;

	while (folder && (entry = readdir(folder)))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return entry->d_name;
	return NULL;
}

void vs_close_folder(DIR *folder)
{
	if (folder)
		closedir(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

void vs_remove_tree(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
