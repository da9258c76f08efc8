/* Paths may be any bytes, which JSON's strings cannot. So a share is a list of strings: an argz. */
#include "replay/ctf/requests.h"

#include "replay/ctf/manifests.h"

#include <argz.h>
#include <inttypes.h>

enum { OPTIONS = 'O', RUN = 'R', PART = 'P', FOLDER = 'F' };
enum { IS_LIVE = 1, IS_SESSION = 2, HAS_ENDED = 4 };

static void add(struct vs_share_text *text, const char *entry)
{
	if (argz_add(&text->at, &text->len, entry))
		vs_out_of_memory();
}

static void add_part(struct vs_share_text *text, struct vs_pool *pool,
		     const struct vs_part_info *part)
{
	int flags = (part->live ? IS_LIVE : 0) | (part->is_session ? IS_SESSION : 0) |
		    (part->heartbeat.ended ? HAS_ENDED : 0);

	add(text, vs_text(pool, "%c%d %d %s", PART, part->format, flags, part->folder));
}

struct vs_share_text vs_describe_share(const struct vs_catalog *catalog,
				       const struct vs_input_folders *inputs, size_t count)
{
	struct vs_share_text text = { 0 };
	struct vs_pool pool = { 0 };

	add(&text,
	    vs_text(&pool, "%c%" PRIu64 " %d", OPTIONS, catalog->part_bytes, catalog->has_ring));
	VS_EACH_VALUE(const char, run, catalog->runs)
		add(&text, vs_text(&pool, "%c%s", RUN, run));
	for (const struct vs_input_folders *input = inputs; input < inputs + count; input++) {
		const struct vs_ctf_info *folders = &catalog->folders.at[input->first];

		add_part(&text, &pool, &catalog->parts.at[folders->part]);
		for (size_t i = 0; i < input->count; i++)
			add(&text, vs_text(&pool, "%c%s", FOLDER, folders[i].folder));
	}
	vs_pool_clear(&pool);
	return text;
}

static void read_part(struct vs_catalog *catalog, char *entry)
{
	int format = (int)strtol(entry, &entry, 10), flags = (int)strtol(entry, &entry, 10);

	VS_PUSH(catalog->parts,
		(struct vs_part_info){ .folder = vs_text(catalog->pool, "%s", entry + 1),
				       .format = format,
				       .live = flags & IS_LIVE,
				       .is_session = flags & IS_SESSION,
				       .heartbeat.ended = flags & HAS_ENDED,
				       .dropped_until = -1,
				       .drained_until = -1 });
}

void vs_read_share(struct vs_catalog *catalog, struct vs_share_text text)
{
	for (char *entry = NULL, *rest; (entry = argz_next(text.at, text.len, entry));) {
		if (*entry == OPTIONS) {
			catalog->part_bytes = strtoull(entry + 1, &rest, 10);
			catalog->has_ring = strtol(rest, NULL, 10);
		} else if (*entry == RUN) {
			vs_admit_run(catalog, entry + 1);
		} else if (*entry == PART) {
			read_part(catalog, entry + 1);
		} else {
			VS_PUSH(catalog->folders,
				(struct vs_ctf_info){ vs_text(catalog->pool, "%s", entry + 1),
						      catalog->parts.len - 1 });
		}
	}
}
