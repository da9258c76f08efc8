#include "replay/ctf/stripes.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Smaller files are those of a small ring, which is read in a moment. */
#define SMALLEST_FILE (256 << 10)

static int is_traffic(const struct dirent *entry)
{
	return !strncmp(entry->d_name, VS_TRAFFIC_CHANNEL, strlen(VS_TRAFFIC_CHANNEL));
}

static int is_visible(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

static bool add_link(const char *from, const char *name, const char *stripe)
{
	char target[PATH_MAX], link[PATH_MAX];

	return !symlink(vs_path(target, from, name), vs_path(link, stripe, name));
}

static bool is_long(const char *folder, struct dirent **names, int count)
{
	char path[PATH_MAX];
	struct stat file;
	int large = 0;

	for (int i = 0; i < count; i++)
		large += is_traffic(names[i]) &&
			 !stat(vs_path(path, folder, names[i]->d_name), &file) &&
			 file.st_size >= SMALLEST_FILE;
	return large > VS_STRIPES;
}

bool vs_make_stripes(struct vs_catalog *catalog, const char *folder,
		     const char *stripes[VS_STRIPES])
{
	struct dirent **names = NULL;
	char from[PATH_MAX];
	int count = realpath(folder, from) ? scandir(from, &names, is_visible, versionsort) : 0;
	bool ok = is_long(from, names, count);

	for (int i = 0; ok && i < VS_STRIPES; i++) {
		stripes[i] = vs_temporary_name(catalog);
		ok = stripes[i] && !mkdir(stripes[i], 0700) &&
		     (!i || add_link(from, VS_METADATA, stripes[i]));
	}
	for (int i = 0, turn = 0; i < count; i++) {
		ok = ok && add_link(from, names[i]->d_name,
				    stripes[is_traffic(names[i]) ? turn++ % VS_STRIPES : 0]);
		free(names[i]);
	}
	free(names);
	return ok;
}
