#include "replay/ctf/folder.h"

#include "replay/ctf/repair.h"
#include "replay/ctf/trial.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

struct repair {
	const char *folder;
	struct vs_catalog *catalog;
	struct vs_pool *notes;
	struct vs_cut cut;
};

static const char *copy_aside(const struct repair *repair, bool is_live,
			      const struct vs_undecodable *undecodable)
{
	const char *copy = vs_temporary_name(repair->catalog);
	int error = copy ? vs_ctf_salvage(repair->folder, copy, is_live, undecodable, &repair->cut)
			 : -errno;

	if (!error)
		return copy;
	VS_NOTE_DAMAGE(repair->notes, "%s needs a temporary copy, which failed: %s", repair->folder,
		       strerror(-error));
	return NULL;
}

/* A stream breaks off at a packet that cannot be decoded, so each is left out in turn. */
static const char *without_undecodable(const struct repair *repair, const char *readable)
{
	struct vs_undecodable undecodable = { 0 };

	for (size_t known = 0; readable; known = undecodable.count) {
		if (!vs_try_decoding(readable, &undecodable)) {
			VS_NOTE_DAMAGE(repair->notes, "%s cannot be decoded", repair->folder);
			return NULL;
		}
		if (undecodable.count == known)
			break;
		if (!known)
			VS_NOTE_DAMAGE(repair->notes, "%s has packets that cannot be decoded",
				       repair->folder);
		if (readable != repair->folder)
			vs_remove_tree(readable);
		readable = copy_aside(repair, false, &undecodable);
	}
	return readable;
}

static void make_readable(struct vs_folder *folder, const struct repair *repair,
			  const struct vs_part_info *part)
{
	struct vs_ctf_state state = { .is_untidy = true };

	if (!part->live)
		state = vs_ctf_check(repair->catalog->pool, folder->name, part->heartbeat.ended,
				     &repair->cut);
	if (state.flaw)
		VS_NOTE_DAMAGE(repair->notes, "%s: %s", folder->name, state.flaw);
	folder->is_reported = state.flaw || part->live;
	if (state.flaw || state.is_untidy || folder->is_cut)
		folder->path = copy_aside(repair, part->live, NULL);
	if (state.is_unverified)
		folder->path = without_undecodable(repair, folder->path);
}

bool vs_prepare_folder(struct vs_folder *folder, const char *name, struct vs_catalog *catalog,
		       struct vs_part_info *part, struct vs_pool *notes)
{
	bool is_a_drainers = part->format > 1 && !part->is_session;
	struct repair repair = { .folder = name, .catalog = catalog, .notes = notes };

	*folder = (struct vs_folder){ .name = name, .path = name };
	folder->is_tail = is_a_drainers && !strncmp(name + strlen(part->folder), "/" VS_TAIL_PREFIX,
						    strlen("/" VS_TAIL_PREFIX));
	if (catalog->part_bytes && is_a_drainers && !folder->is_tail)
		repair.cut = vs_find_cut(name, catalog->part_bytes);
	folder->is_cut = *repair.cut.file;
	if (folder->is_cut)
		part->dropped_until = MAX(part->dropped_until, repair.cut.time);
	make_readable(folder, &repair, part);
	if (!folder->path)
		return false;
	folder->files = vs_list_stream_files(catalog->pool, folder->path);
	if (is_a_drainers)
		folder->metadata =
			vs_plain_metadata(&catalog->plain_forms, folder->path, &folder->clock);
	return true;
}
