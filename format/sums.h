/*
 * Checksums of a finished process's files. CTF has none, and a flipped bit in an event reads as
 * something that the rank did.
 *
 * The sealed document has, for each file, its size and the sum of each packet by its offset.
 */
#ifndef VS_FORMAT_SUMS_H
#define VS_FORMAT_SUMS_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

#define VS_SUMS ".sums"
/* Only the end of a longer file is summed, so that the job's end does not wait for all of it. */
#define VS_SUMMED_BYTES (64 << 20)

/* Returns 0 or a negative errno. */
int vs_write_sums(const char *folder);

/* The rest take one member of that document. NULL, for a file without sums, passes all. */
bool vs_has_size(const json_t *sums, off_t size);
bool vs_is_intact(const json_t *sums, int fd, off_t offset, off_t length);
/* Where the first summed packet after `offset` begins, or -1. */
off_t vs_next_summed(const json_t *sums, off_t offset);

#endif
