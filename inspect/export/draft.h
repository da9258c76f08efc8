/*
 * An output that appears whole or not at all, and never in the place of another. A child writes it
 * in a hidden folder beside its final name, and that folder goes however the child ends.
 */
#ifndef VS_INSPECT_EXPORT_DRAFT_H
#define VS_INSPECT_EXPORT_DRAFT_H

#include <limits.h>
#include <stdbool.h>

struct vs_draft {
	/* The caller's to set. A folder may take the place of an empty one. */
	const char *name;
	bool is_folder;

	char target[PATH_MAX]; /* `name` without slashes at its end */
	char folder[PATH_MAX]; /* the hidden one, which may also hold working files */
	char path[PATH_MAX];   /* in it: the file or folder to write, which does not exist yet */
};

/*
 * `write_draft` returns an exit status, and so does this, having said what failed. A signal that
 * asks the process to end does so, once the draft is gone.
 */
int vs_write_whole(struct vs_draft *draft,
		   int (*write_draft)(const struct vs_draft *draft, const void *data),
		   const void *data);

#endif
