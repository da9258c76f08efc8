/* One CTF trace of a part, checked and made fit for babeltrace. */
#ifndef VS_REPLAY_CTF_FOLDER_H
#define VS_REPLAY_CTF_FOLDER_H

#include "replay/ctf/catalog.h"
#include "replay/ctf/metadata.h"
#include "replay/ctf/stream_files.h"

struct vs_folder {
	const char *name; /* as the user knows it */
	const char *path; /* that one, or a copy without what is damaged or left unread */
	bool is_tail, is_cut;
	bool is_reported; /* as damaged, or it is live: no more need be said if it has no events */
	struct vs_stream_files files;
	const char *metadata;	      /* in its plain form, or NULL */
	struct vs_stream_clock clock; /* if it has that */
};

/*
 * False if nothing of it can be read. What a quick reading leaves out counts as dropped in `part`.
 * `notes` gets a sentence on each thing that cannot. Call it while there is no other thread; see
 * trial.h. free() the `at` of its `files`.
 */
bool vs_prepare_folder(struct vs_folder *folder, const char *name, struct vs_catalog *catalog,
		       struct vs_part_info *part, struct vs_pool *notes);

#define VS_NOTE_DAMAGE(notes, ...) ((void)vs_text((notes), __VA_ARGS__))

#endif
