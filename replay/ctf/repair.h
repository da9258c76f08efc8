/*
 * babeltrace refuses a whole trace for one cut stream, spins for ever on cut metadata, and takes a
 * flipped bit for the truth. So it is only given packets that are whole and match their checksums.
 * The trace itself is never changed.
 */
#ifndef VS_REPLAY_CTF_REPAIR_H
#define VS_REPLAY_CTF_REPAIR_H

#include "base/text.h"
#include "replay/ctf/packets.h"
#include "replay/ctf/recent.h"

/* LTTng's folder of where packets lie. */
#define VS_INDEX "index"

struct vs_ctf_state {
	/* NULL if all files are there, whole and intact; else what is wrong with one that is not.
	 */
	const char *flaw;
	bool is_unverified; /* something that would be read has no checksum */
	bool is_untidy;	    /* it has an index, which nothing checks, or streams without events */
};

/* `is_summed` says that its recorder has written checksums. What lies before `cut` is ignored. */
struct vs_ctf_state vs_ctf_check(struct vs_pool *pool, const char *folder, bool is_summed,
				 const struct vs_cut *cut);

/*
 * Makes a new folder `to` with only the good packets. Unless the trace `is_live`, a file that is
 * good throughout is only linked to. Returns 0 or a negative errno.
 */
int vs_ctf_salvage(const char *folder, const char *to, bool is_live,
		   const struct vs_undecodable *undecodable, const struct vs_cut *cut);

#endif
