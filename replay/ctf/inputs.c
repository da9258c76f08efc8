#include "replay/ctf/inputs.h"

#include "replay/ctf/repair.h"
#include "replay/ctf/stripes.h"
#include "replay/ctf/trial.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

static void note_damage(struct vs_catalog *catalog, const char *folder, const char *what)
{
	VS_PUSH(catalog->damage, vs_text(catalog->pool, "%s%s", folder, what));
}

static const char *copy_aside(struct vs_catalog *catalog, const char *folder, bool is_live,
			      const struct vs_undecodable *undecodable, const struct vs_cut *cut)
{
	const char *copy = vs_temporary_name(catalog);
	int error = copy ? vs_ctf_salvage(folder, copy, is_live, undecodable, cut) : -errno;

	if (!error)
		return copy;
	note_damage(catalog, folder,
		    vs_text(catalog->pool, " needs a temporary copy, which failed: %s",
			    strerror(-error)));
	return NULL;
}

/* A stream breaks off at a packet that cannot be decoded, so each is left out in turn. */
static const char *without_undecodable(struct vs_catalog *catalog, const char *folder,
				       const char *readable, const struct vs_cut *cut)
{
	struct vs_undecodable undecodable = { 0 };

	for (size_t known = 0; readable; known = undecodable.count) {
		if (!vs_try_decoding(readable, &undecodable)) {
			note_damage(catalog, folder, " cannot be decoded");
			return NULL;
		}
		if (undecodable.count == known)
			break;
		if (!known)
			note_damage(catalog, folder, " has packets that cannot be decoded");
		if (readable != folder)
			vs_remove_tree(readable);
		readable = copy_aside(catalog, folder, false, &undecodable, cut);
	}
	return readable;
}

/* The folder to give to babeltrace, or NULL. */
static const char *make_readable(struct vs_catalog *catalog, struct vs_slot_info *slot,
				 const struct vs_part_info *part, const struct vs_cut *cut)
{
	struct vs_ctf_state state = { .is_untidy = true };
	const char *readable = slot->folder;

	if (!part->live)
		state = vs_ctf_check(catalog->pool, slot->folder, part->heartbeat.ended, cut);
	if (state.flaw)
		note_damage(catalog, slot->folder, vs_text(catalog->pool, ": %s", state.flaw));
	slot->is_reported = state.flaw || part->live;
	if (state.flaw || state.is_untidy || *cut->file)
		readable = copy_aside(catalog, slot->folder, part->live, NULL, cut);
	return state.is_unverified ? without_undecodable(catalog, slot->folder, readable, cut)
				   : readable;
}

static struct vs_input *input_for(struct vs_inputs *inputs, size_t number)
{
	const struct vs_part_info *part = &inputs->catalog->parts.at[number];
	struct vs_input *last = inputs->all.len ? &inputs->all.at[inputs->all.len - 1] : NULL;
	struct vs_input input = { .part = number, .slot = inputs->slots.len };

	if (last && last->reader && last->part == number)
		return last;
	if (part->format > 1) {
		input.reader = VS_NEW(struct vs_part_reader);
		*input.reader = (struct vs_part_reader){ .catalog = inputs->catalog, .info = part };
	}
	VS_PUSH(inputs->all, input);
	return &inputs->all.at[inputs->all.len - 1];
}

/* Several hosts have a thread each already. Only one folder gets stripes, to bound the memory. */
static bool wants_stripes(const struct vs_inputs *inputs, const struct vs_part_info *part)
{
	cpu_set_t cpus;

	return part->format > 1 && inputs->catalog->parts.len == 1 && !inputs->has_stripes &&
	       (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1);
}

/* A session's channels are the user's choice, so any stream may hold a process's start. */
static enum vs_feed_mode first_mode(const struct vs_part_info *part)
{
	return part->format < 2 ? VS_FEED_NOTHING : part->is_session ? VS_FEED_HOST : VS_FEED_SETUP;
}

static bool is_tail(const struct vs_part_info *part, const char *folder)
{
	return !part->is_session && !strncmp(folder + strlen(part->folder), "/" VS_TAIL_PREFIX,
					     strlen("/" VS_TAIL_PREFIX));
}

/* What is left unread then counts as dropped. */
static struct vs_cut cut_folder(struct vs_catalog *catalog, const struct vs_ctf_info *ctf)
{
	struct vs_part_info *part = &catalog->parts.at[ctf->part];
	struct vs_cut cut = { 0 };

	if (catalog->recent_bytes && part->format > 1 && !part->is_session &&
	    !is_tail(part, ctf->folder))
		cut = vs_find_cut(ctf->folder, catalog->recent_bytes / catalog->parts.len);
	if (*cut.file) {
		catalog->is_cut = true;
		part->dropped_until = MAX(part->dropped_until, cut.time);
	}
	return cut;
}

static void add_folder(struct vs_inputs *inputs, const struct vs_ctf_info *ctf)
{
	struct vs_catalog *catalog = inputs->catalog;
	const struct vs_part_info *part = &catalog->parts.at[ctf->part];
	struct vs_slot_info slot = { .folder = ctf->folder };
	const struct vs_cut cut = cut_folder(catalog, ctf);
	const char *readable = make_readable(catalog, &slot, part, &cut), *stripes[VS_STRIPES];
	bool is_striped;

	if (!readable)
		return;
	is_striped = wants_stripes(inputs, part) && vs_make_stripes(catalog, readable, stripes);
	inputs->has_stripes |= is_striped;
	for (int i = 0; i < (is_striped ? VS_STRIPES : 1); i++) {
		struct vs_input *input = input_for(inputs, ctf->part);

		if (input->reader && is_tail(part, ctf->folder) && !input->reader->first_tail)
			input->reader->first_tail = inputs->slots.len;
		input->slots++;
		VS_PUSH(inputs->slots, slot);
		VS_PUSH(inputs->folders,
			(struct vs_feed_folder){ is_striped ? stripes[i] : readable,
						 first_mode(part), .has_ring = catalog->has_ring,
						 .is_stripe = is_striped });
	}
}

static void restart_feed(struct vs_inputs *inputs)
{
	if (inputs->feed)
		vs_feed_stop(inputs->feed);
	inputs->feed = vs_feed_start(inputs->folders.at, inputs->folders.len);
}

static void find_starts(struct vs_inputs *inputs, struct vs_input *input)
{
	for (size_t i = input->slot; i < input->slot + input->slots; i++) {
		size_t before = input->reader->images.len;

		if (!vs_part_find_starts(input->reader, inputs->feed, i))
			note_damage(inputs->catalog, inputs->slots.at[i].folder,
				    " belongs to another run, and is left out");
		if (!before && input->reader->images.len)
			input->own_clock = vs_feed_state(inputs->feed, i).clock;
	}
}

static void note_breaks(struct vs_inputs *inputs, const struct vs_input *input, const char *what)
{
	for (size_t i = input->slot; i < input->slot + input->slots; i++)
		if (vs_feed_state(inputs->feed, i).broke)
			note_damage(inputs->catalog, inputs->slots.at[i].folder, what);
}

static struct vs_event *next_event(struct vs_inputs *inputs, struct vs_input *input)
{
	struct vs_event *event = input->reader ? vs_part_next(input->reader)
					       : vs_feed_next(inputs->feed, input->slot);

	if (event)
		event->source += input->first_source;
	return input->event = event;
}

void vs_input_advance(struct vs_inputs *inputs, struct vs_input *input)
{
	if (!next_event(inputs, input))
		note_breaks(inputs, input, " has bytes that cannot be decoded");
}

/* NULL if its first event says that it is of this run's processes. */
static const char *reason_to_refuse(const struct vs_catalog *catalog, const struct vs_event *first)
{
	if (!first)
		return " cannot be decoded";
	if (first->id != VS_EV_process_start && first->id != VS_EV_record_start)
		return " lacks its beginning, and is left out";
	return vs_starts_in_run(catalog, first) ? NULL : " belongs to another run, and is left out";
}

static bool begin(struct vs_inputs *inputs, struct vs_input *input, bool is_again)
{
	const struct vs_slot_info *slot = &inputs->slots.at[input->slot];
	const char *refusal;

	input->first_source = inputs->sources.len;
	if (input->reader)
		vs_part_start(input->reader, inputs->feed, input->slot, input->slots);
	refusal = reason_to_refuse(inputs->catalog, next_event(inputs, input));
	if (!input->reader)
		input->own_clock = vs_feed_state(inputs->feed, input->slot).clock;
	if (refusal && is_again)
		note_damage(inputs->catalog, slot->folder, " changed while it was read");
	else if (refusal && !slot->is_reported && input->event)
		note_damage(inputs->catalog, slot->folder, refusal);
	else if (refusal && !slot->is_reported)
		note_breaks(inputs, input, refusal);
	return !refusal;
}

static void free_reader(struct vs_input *input)
{
	if (input->reader)
		vs_part_clear(input->reader);
	free(input->reader);
}

/* Keeps the inputs that are fit to be read. */
static void begin_all(struct vs_inputs *inputs, bool is_again)
{
	size_t kept = 0;

	restart_feed(inputs);
	inputs->sources.len = 0;
	VS_EACH(each, inputs->all) {
		struct vs_input *input = &inputs->all.at[kept];

		if (!begin(inputs, each, is_again)) {
			free_reader(each);
			continue;
		}
		*input = *each;
		kept++;
		if (!each->reader)
			VS_PUSH(inputs->sources, (struct vs_input_source){ input, each->event });
		for (size_t i = 0; each->reader && i < each->reader->images.len; i++)
			VS_PUSH(inputs->sources,
				(struct vs_input_source){ input,
							  each->reader->images.at[i]->first });
	}
	inputs->all.len = kept;
}

void vs_inputs_open(struct vs_inputs *inputs)
{
	VS_EACH(folder, inputs->catalog->folders)
		add_folder(inputs, folder);
	vs_read_dropped(inputs->catalog);
	restart_feed(inputs);
	VS_EACH(input, inputs->all)
		if (input->reader)
			find_starts(inputs, input);
	VS_EACH(folder, inputs->folders)
		folder->mode = folder->mode == VS_FEED_NOTHING ? VS_FEED_PROCESS : VS_FEED_HOST;
	begin_all(inputs, false);
}

void vs_inputs_rewind(struct vs_inputs *inputs)
{
	begin_all(inputs, true);
}

void vs_inputs_close(struct vs_inputs *inputs)
{
	if (inputs->feed)
		vs_feed_stop(inputs->feed);
	VS_EACH(input, inputs->all)
		free_reader(input);
	free(inputs->all.at);
	free(inputs->sources.at);
	free(inputs->slots.at);
	free(inputs->folders.at);
}
