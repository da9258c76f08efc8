/* Paths, folders and copies of files. */
#ifndef VS_BASE_FILES_H
#define VS_BASE_FILES_H

#include <dirent.h>
#include <limits.h>
#include <sys/types.h>

/* Copies `length` bytes at `offset` of `from` to the position of `to`. 0 or a negative errno. */
int vs_copy_bytes(int to, int from, off_t offset, off_t length);

/* Writes FOLDER/NAME to `path` and returns it. What would be too long names no file at all. */
char *vs_path(char path[PATH_MAX], const char *folder, const char *name);

/* The next name other than "." and "..", or NULL. `folder` may be NULL. */
const char *vs_next_name(DIR *folder);
void vs_close_folder(DIR *folder);

/* Removes a folder and all below it, without following links. */
void vs_remove_tree(const char *path);

#endif
