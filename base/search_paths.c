#include "base/search_paths.h"

#include "base/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ASAN_OPTION "verify_asan_link_order=0"

bool vs_is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

bool vs_search_path(const char *name, char path[PATH_MAX])
{
	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && vs_is_program(path);
	for (const char *folder = getenv("PATH"); folder;) {
		int length = (int)strcspn(folder, ":");

		/* An empty entry is the working folder. */
		if (snprintf(path, PATH_MAX, "%.*s/%s", length ?: 1, length ? folder : ".", name) <
			    PATH_MAX &&
		    vs_is_program(path))
			return true;
		folder = folder[length] ? folder + length + 1 : NULL;
	}
	return false;
}

bool vs_find_bundled(const char *name, char path[PATH_MAX])
{
	char prefix[PATH_MAX];

	return vs_find_prefix(prefix) &&
	       snprintf(path, PATH_MAX, "%s/" VS_PRIVATE_DIR "/%s", prefix, name) < PATH_MAX &&
	       !access(path, F_OK);
}

bool vs_loader_can_search(const char *folder)
{
	return !strpbrk(folder, ":;$");
}

bool vs_set_list(const char *variable, const char *first, const char *second)
{
	bool both = first && *first && second && *second, is_set;
	char *list;

	if (asprintf(&list, "%s%s%s", first ?: "", both ? ":" : "", second ?: "") < 0)
		return false;
	is_set = !setenv(variable, list, 1);
	free(list);
	return is_set;
}

bool vs_let_asan_start(void)
{
	const char *old = getenv("ASAN_OPTIONS");

	return (old && strstr(old, ASAN_OPTION)) || vs_set_list("ASAN_OPTIONS", old, ASAN_OPTION);
}
