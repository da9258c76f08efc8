#include "replay/inputs.h"

#include "replay/repair.h"
#include "replay/trial.h"

#include <errno.h>
#include <string.h>

static void note_damage(struct vs_catalog *catalog, const char *folder, const char *what)
{
	VS_PUSH(catalog->damage, vs_text(catalog->pool, "%s%s", folder, what));
}

/* The folder to give to babeltrace, or NULL. */
static const char *make_readable(struct vs_catalog *catalog, struct vs_slot_info *slot,
				 const struct vs_part_info *part)
{
	struct vs_ctf_state state = { .is_untidy = true };
	const char *copy;
	int error;

	if (!part->live)
		state = vs_ctf_check(catalog->pool, slot->folder, part->heartbeat.ended);
	if (state.flaw)
		note_damage(catalog, slot->folder, vs_text(catalog->pool, ": %s", state.flaw));
	slot->is_reported = state.flaw || part->live;
	if (!state.flaw && !state.is_untidy && (!state.is_unverified || vs_decodes(slot->folder)))
		return slot->folder;
	copy = vs_temporary_name(catalog);
	error = copy ? vs_ctf_salvage(slot->folder, copy, part->live) : -errno;
	if (error) {
		note_damage(catalog, slot->folder,
			    vs_text(catalog->pool, " needs a temporary copy, which failed: %s",
				    strerror(-error)));
		return NULL;
	}
	if (!state.is_unverified || vs_decodes(copy))
		return copy;
	note_damage(catalog, slot->folder, " cannot be decoded");
	return NULL;
}

static void add_folder(struct vs_inputs *inputs, const struct vs_ctf_info *ctf)
{
	const struct vs_part_info *part = &inputs->catalog->parts.at[ctf->part];
	struct vs_slot_info slot = { .folder = ctf->folder };
	const char *readable = make_readable(inputs->catalog, &slot, part);
	struct vs_input *last = inputs->all.len ? &inputs->all.at[inputs->all.len - 1] : NULL;

	if (!readable)
		return;
	if (last && last->reader && last->part == ctf->part) {
		last->slots++;
	} else {
		struct vs_input input = { .part = ctf->part,
					  .slot = inputs->slots.len,
					  .slots = 1 };

		if (part->format > 1)
			input.reader = vs_copy(&(struct vs_part_reader){ .catalog = inputs->catalog,
									 .info = part },
					       1, sizeof(*input.reader));
		VS_PUSH(inputs->all, input);
	}
	VS_PUSH(inputs->slots, slot);
	VS_PUSH(inputs->folders,
		(struct vs_feed_folder){ readable,
					 part->format > 1 ? VS_FEED_SETUP : VS_FEED_NOTHING,
					 .has_ring = inputs->catalog->has_ring });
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
		if (!input->reader)
			VS_PUSH(inputs->sources, (struct vs_input_source){ input, input->event });
		for (size_t i = 0; input->reader && i < input->reader->images.len; i++)
			VS_PUSH(inputs->sources,
				(struct vs_input_source){ input,
							  input->reader->images.at[i]->first });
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
		folder->mode = folder->mode == VS_FEED_SETUP ? VS_FEED_HOST : VS_FEED_PROCESS;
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
