/* A rank's state at one moment, for `replay --at`. */
#include "inspect/timeline/timeline.h"

#include "inspect/output.h"
#include "replay/model/layer.h"

#define MAX_LINES 10

struct activity {
	const char *state, *text;
	struct vs_mark at; /* `process` is NULL if there is no place to name */
	int64_t since;
};

static struct activity activity_of(struct vs_pool *pool, const struct vs_process *process,
				   int64_t time)
{
	const struct vs_thread *thread = vs_main_thread(process);
	struct activity now = { .state = "running",
				.text = "running",
				.since = process->latest.time };
	struct vs_waits waits = { 0 };

	if (process->latest.time > time)
		return (struct activity){ .state = "not-started", .text = "not started" };
	if (process->ending.time <= time)
		return (struct activity){ "ended", "ended", .since = process->ending.time };
	vs_find_waits(&waits, process, time);
	if (waits.all.len) {
		now = (struct activity){ "waiting", NULL, waits.all.at[0].at,
					 waits.all.at[0].at.time };
		VS_EACH(wait, waits.all)
			now.text = vs_join(pool, now.text, "; ", vs_wait_text(pool, wait));
	} else if (thread && thread->last_call.process) {
		now.text = vs_text(pool, "outside %s, after %s", process->runtime.layer->title,
				   vs_call_name(pool, &thread->last_call));
		now.at = thread->last_call;
		now.since = thread->returned;
	}
	free(waits.all.at);
	return now;
}

static struct vs_open_items items_of(struct vs_pool *pool, const struct vs_layer *layer,
				     const struct vs_process *process)
{
	struct vs_open_items items = { .pool = pool };

	layer->state(&items, process);
	return items;
}

static void print_items(struct vs_open_items items, const char *noun)
{
	for (size_t i = 0; i < items.all.len; i++) {
		if (i < MAX_LINES)
			vs_print_line("    %s", items.all.at[i].text);
		json_decref(items.all.at[i].json);
	}
	if (items.all.len > MAX_LINES)
		vs_print_line("    and %zu more %s; --json lists them all",
			      items.all.len - MAX_LINES, noun);
	free(items.all.at);
}

static json_t *items_json(struct vs_open_items items)
{
	json_t *list = json_array();

	VS_EACH(item, items.all)
		json_array_append_new(list, item->json);
	free(items.all.at);
	return list;
}

void vs_print_state(const struct vs_process *process, int64_t time, unsigned layers)
{
	struct vs_pool pool = { 0 };
	struct activity now = activity_of(&pool, process, time);
	const char *text = now.text;

	if (now.since)
		text = vs_text(&pool, "%s, since %.6f s", text, (double)now.since / 1e9);
	vs_print_line("%-8s  %s  %s", process->name, process->host,
		      vs_join(&pool, text, "  ", now.at.process ? vs_site_of(&now.at).line : NULL));
	VS_EACH_LAYER(layer)
		if (layer->state && layers >> layer->number & 1)
			print_items(items_of(&pool, layer, process), layer->state_noun);
	vs_pool_clear(&pool);
}

json_t *vs_state_json(const struct vs_process *process, int64_t time, unsigned layers)
{
	struct vs_pool pool = { 0 };
	struct activity now = activity_of(&pool, process, time);
	json_t *state = json_pack("{s:o, s:o, s:s, s:I, s:o, s:o}", "rank", vs_json_rank(process),
				  "host", vs_json_text(process->host), "state", now.state,
				  "since_ns", (json_int_t)now.since, "text", vs_json_text(now.text),
				  "site", vs_json_text(vs_site_of(&now.at).source));

	VS_EACH_LAYER(layer)
		if (layer->state && layers >> layer->number & 1)
			json_object_set_new(state, layer->state_key,
					    items_json(items_of(&pool, layer, process)));
	vs_pool_clear(&pool);
	return state;
}
