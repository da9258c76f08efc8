#include "replay/ctf/inputs.h"

#include "replay/ctf/remote.h"
#include "replay/parallel/messages.h"

#include <string.h>
#include <sys/param.h>

/*
 * The first process also runs the model, which takes about half as long as decoding. So of two it
 * decodes a quarter, and of more nothing.
 */
#define OWN_PART_OF_TWO 4

/* No other host sees what was unpacked or recovered here. */
static bool is_only_here(const struct vs_catalog *catalog, const char *folder)
{
	return catalog->temporary &&
	       !strncmp(folder, catalog->temporary, strlen(catalog->temporary));
}

static size_t process_for(size_t input, size_t inputs, size_t processes)
{
	size_t own = processes == 2 ? inputs / OWN_PART_OF_TWO : 0;

	if (processes == 1 || input < own)
		return 0;
	return 1 + (input - own) * (processes - 1) / MAX(inputs - own, 1);
}

static void deal_out(struct vs_inputs *inputs, const struct vs_input_list *all)
{
	struct vs_catalog *catalog = inputs->catalog;
	size_t processes = (size_t)vs_count_processes();
	VS_FREED struct vs_input_list *shares = vs_alloc(processes, sizeof(*shares));

	for (size_t i = 1; i < processes; i++)
		VS_PUSH(inputs->remotes, vs_remote_new((int)i));
	VS_EACH(each, all->all) {
		const struct vs_ctf_info *first = &catalog->folders.at[each->first];
		size_t process = is_only_here(catalog, first->folder)
					 ? 0
					 : process_for(inputs->all.len, all->all.len, processes);

		VS_PUSH(inputs->all,
			(struct vs_input){ .part = first->part,
					   .name = first->folder,
					   .is_host = catalog->parts.at[first->part].format > 1,
					   .remote =
						   process ? inputs->remotes.at[process - 1] : NULL,
					   .number = shares[process].all.len });
		VS_PUSH(shares[process].all, *each);
	}
	for (size_t i = 1; i < processes; i++)
		vs_remote_open(inputs->remotes.at[i - 1], catalog, shares[i].all.at,
			       shares[i].all.len);
	inputs->share = vs_share_open(catalog, shares->all.at, shares->all.len);
	for (size_t i = 0; i < processes; i++)
		free(shares[i].all.at);
}

static void take_batch(struct vs_inputs *inputs, struct vs_input *input)
{
	struct vs_batch *batch = input->remote ? vs_remote_take(input->remote, input->number)
					       : vs_share_take(inputs->share, input->number);

	vs_cursor_enter(&input->cursor, batch);
	inputs->packets += batch->facts.packets - input->facts.packets;
	inputs->packets_read += batch->facts.packets_read - input->facts.packets_read;
	input->facts = batch->facts;
	for (const char *note = NULL; (note = vs_next_note(batch, note));)
		vs_add_damage(inputs->catalog, note);
}

void vs_input_advance(struct vs_inputs *inputs, struct vs_input *input)
{
	while (vs_cursor_needs_batch(&input->cursor))
		take_batch(inputs, input);
	input->event = vs_cursor_next(&input->cursor);
	if (input->event)
		input->event->source += input->first_source;
}

static void start_pass(struct vs_inputs *inputs, struct vs_pass pass)
{
	VS_EACH(remote, inputs->remotes)
		vs_remote_start(*remote, pass);
	vs_share_start(inputs->share, pass);
	inputs->packets = inputs->packets_read = 0;
	VS_EACH(input, inputs->all) {
		input->cursor = (struct vs_cursor){ 0 };
		input->facts.packets = input->facts.packets_read = 0;
	}
}

void vs_inputs_open(struct vs_inputs *inputs)
{
	struct vs_catalog *catalog = inputs->catalog;
	VS_FREED struct vs_input_list all = vs_list_inputs(catalog);

	deal_out(inputs, &all);
	start_pass(inputs, (struct vs_pass){ .kind = VS_PASS_STARTS });
	VS_EACH(input, inputs->all) {
		for (vs_input_advance(inputs, input); input->event; vs_input_advance(inputs, input))
			VS_PUSH(input->starts, vs_event_copy(input->event));
		catalog->parts.at[input->part].dropped_until = input->facts.dropped_until;
		catalog->is_cut |= input->facts.is_cut;
	}
}

static void forget_starts(struct vs_input *input)
{
	VS_EACH(start, input->starts)
		free(*start);
	free(input->starts.at);
}

void vs_inputs_start(struct vs_inputs *inputs, struct vs_pass pass)
{
	struct vs_catalog *catalog = inputs->catalog;
	size_t kept = 0;

	start_pass(inputs, pass);
	inputs->sources.len = 0;
	VS_EACH(each, inputs->all) {
		struct vs_input *input = &inputs->all.at[kept];

		each->first_source = inputs->sources.len;
		vs_input_advance(inputs, each);
		if (!each->event && inputs->has_begun)
			vs_add_damage(catalog, vs_text(catalog->pool,
						       "%s changed while it was read", each->name));
		if (!each->event) {
			forget_starts(each);
			continue;
		}
		*input = *each;
		kept++;
		if (!input->is_host)
			VS_PUSH(inputs->sources, (struct vs_input_source){ input, input->event });
		VS_EACH(start, input->starts)
			VS_PUSH(inputs->sources, (struct vs_input_source){ input, *start });
	}
	inputs->all.len = kept;
	inputs->has_begun = true;
}

void vs_inputs_close(struct vs_inputs *inputs)
{
	VS_EACH(remote, inputs->remotes)
		vs_remote_close(*remote);
	if (inputs->share)
		vs_share_close(inputs->share);
	VS_EACH(input, inputs->all)
		forget_starts(input);
	free(inputs->remotes.at);
	free(inputs->all.at);
	free(inputs->sources.at);
}
