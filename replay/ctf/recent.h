/* For a quick reading: where the last so many bytes of a CTF trace's traffic begin. */
#ifndef VS_REPLAY_CTF_RECENT_H
#define VS_REPLAY_CTF_RECENT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct vs_cut {
	char file[NAME_MAX + 1]; /* "" if all is read */
	off_t offset;		 /* of a packet in it */
	int64_t time;		 /* at which the packet before ends, by its host's clock */
};

struct vs_cut vs_find_cut(const char *folder, uint64_t bytes);
/* How much of the start of that file is left out. `cut` may be NULL. */
off_t vs_cut_from(const struct vs_cut *cut, const char *name);
#define VS_WHOLE_FILE INT64_MAX

#endif
