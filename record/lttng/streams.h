/* The CTF traces of a part, as files and packets. Paths are relative: the caller works in the part.
 */
#ifndef VS_RECORD_LTTNG_STREAMS_H
#define VS_RECORD_LTTNG_STREAMS_H

#include <glob.h>
#include <stdbool.h>
#include <stdint.h>

/* Below a session's folder, LTTng puts the files here. */
#define VS_CTF_FOLDER "/ust/uid/*/*"

/* In the order of the numbers in them, which is the order of time. For globfree(). */
glob_t vs_list_paths(const char *pattern);

/* The end of the file's last whole packet, or 0. */
uint64_t vs_written_until(const char *path);
/* The same for a channel, over all the part's drainers. */
uint64_t vs_channel_written_until(const char *channel);

/*
 * For a session's folder that nothing writes to any more. Cuts off packets that were not written
 * whole, removes what has no events, gives the rest to this user alone, and writes its checksums.
 * Returns 0 or a negative errno.
 */
int vs_finish_session_folder(const char *folder);

#endif
