/*
 * Checksums of a CTF trace's files. CTF has none, and a flipped bit in an event reads as something
 * that the rank did.
 *
 * Each file NAME has a sealed document .sums-NAME, which cuts all of it into pieces of whole
 * packets. The sealed document .sums comes last, and lists the files with their sizes. In format 1
 * it is the only one, and holds the sums of the packets in each file's last 64 MiB.
 */
#ifndef VS_FORMAT_SUMS_H
#define VS_FORMAT_SUMS_H

#include "format/layout.h"

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

#define VS_SUMS ".sums"
/*
 * No event of a host can be read without its metadata and the starts of its processes. So these two
 * have a spare copy, .NAME, unless they are large.
 */
#define VS_FIRST_SETUP VS_SETUP_CHANNEL "_0_0"

/* Sums one file that will not grow any more. Returns 0 or a negative errno. */
int vs_sum_file(const char *folder, const char *name);
/* For a file that is about to be deleted. */
void vs_forget_sum(const char *folder, const char *name);
/* Sums the files that are left to do or have grown, and lists all. 0 or a negative errno. */
int vs_write_sums(const char *folder);

struct vs_piece {
	off_t offset, length; /* the length is 0 where it is that of the packet there */
	json_int_t sum;
};

/* What is known of one file. free() its `pieces`, which are in order. */
struct vs_sums {
	off_t size; /* or -1 */
	struct vs_piece *pieces;
	size_t count;
	off_t unsummed;	 /* packets that begin up to here have no piece; or -1 */
	bool is_damaged; /* it should have sums, and they are missing or corrupt */
};

/* `list` is the document .sums, or NULL. */
struct vs_sums vs_load_sums(const char *folder, const char *name, const json_t *list);
/* -1 if the bytes cannot be read. */
json_int_t vs_sum_of(int fd, off_t offset, off_t length);

#endif
