/* Variables that are lists with colons: PATH, and those of the loader. */
#ifndef VS_BASE_SEARCH_PATHS_H
#define VS_BASE_SEARCH_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* Whether it is a file that this user may run. */
bool vs_is_program(const char *path);

/* The program that execvp() would run for `name`. */
bool vs_search_path(const char *name, char path[PATH_MAX]);

/*
 * Whether this installation carries `name`, a file of another project, as the tarball does. It then
 * takes the place of the host's. For a program in bin/.
 */
bool vs_find_bundled(const char *name, char path[PATH_MAX]);

/* Whether the folder can be on LD_LIBRARY_PATH. If not, the message takes its name. */
bool vs_loader_can_search(const char *folder);
#define VS_CANNOT_SEARCH "the loader cannot search %s, as its name has one of : ; $"

/* Sets `variable` to the list of both, either of which may be NULL or empty. False, with errno. */
bool vs_set_list(const char *variable, const char *first, const char *second);

/* A program built with ASan refuses to start behind any preload, unless it is told. As above. */
bool vs_let_asan_start(void);

#endif
