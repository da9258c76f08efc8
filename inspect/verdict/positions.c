/* Where each process was when `attach` sampled it, with the same places merged. */
#include "inspect/output.h"
#include "inspect/verdict/verdict.h"
#include "replay/model/samples.h"

#include <string.h>

#define MAX_PRINTED 24

struct position {
	const char *text;
	struct vs_site site;
	struct vs_processes ranks;
};

/* Its `text` is NULL if nothing was seen of it. */
static struct position position_of(struct vs_pool *pool, const struct vs_process *process)
{
	const struct vs_thread *thread = vs_first_thread(process);
	const struct vs_sampled_call *passing = vs_passing_call(process);
	const struct vs_rank *rank = vs_rank_of(process);

	if (process->samples && process->samples->is_gone)
		return (struct position){ .text = "gone" };
	if (rank && rank->waits.all.len && !(thread && thread->state == 'T'))
		return (struct position){ vs_wait_text(pool, rank->waits.all.at),
					  .site = vs_site_of(&rank->waits.all.at[0].at) };
	if (passing)
		return (struct position){ vs_text(pool, "getting on, last in %s", passing->as.name),
					  .site = vs_site_of(&passing->at) };
	if (thread && thread->captured.process)
		return (struct position){ vs_captured_state(pool, thread),
					  .site = vs_site_of(&thread->captured) };
	return (struct position){ 0 };
}

static void find_positions(struct vs_map *positions, struct vs_verdict *verdict)
{
	const struct vs_job *job = verdict->graph.state->job;
	struct vs_pool *pool = &verdict->graph.pool;
	VS_LOCAL_SET(all);

	VS_EACH(process, job->processes)
		vs_processes_add(&all, job->attached.hosts ? *process : NULL);
	vs_processes_settle(&all);
	VS_EACH(process, all.all) {
		struct position own = position_of(pool, *process), *same;
		const char *key = vs_join(pool, own.text, "\n", own.site.line);

		if (!own.text)
			continue;
		same = vs_map_ensure(positions, VS_KEY(vs_digest(key, strlen(key))), sizeof(*same));
		*same = same->text ? *same : own;
		vs_processes_add(&same->ranks, *process);
	}
}

static void free_position(void *position)
{
	vs_processes_clear(&((struct position *)position)->ranks);
	free(position);
}

void vs_print_positions(struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->graph.pool;
	struct vs_map positions = { 0 };
	size_t count = 0;

	find_positions(&positions, verdict);
	VS_EACH_VALUE(struct position, position, positions) {
		if (!count) {
			vs_print_line("%s", "");
			vs_print_line("Where the ranks are:");
		}
		if (count++ < MAX_PRINTED)
			vs_print_wrapped(0, 4, "  %s: %s", vs_ranks_name(pool, &position->ranks),
					 vs_join(pool, position->text, "  ", position->site.line));
	}
	if (count > MAX_PRINTED)
		vs_print_line("  and %zu more places, which --json lists", count - MAX_PRINTED);
	vs_map_clear(&positions, free_position);
}

json_t *vs_positions_json(struct vs_verdict *verdict)
{
	struct vs_map positions = { 0 };
	json_t *list = json_array();

	find_positions(&positions, verdict);
	VS_EACH_VALUE(struct position, position, positions)
		json_array_append_new(list,
				      vs_add_site(json_pack("{s:o, s:o}", "ranks",
							    vs_ranks_json(&position->ranks), "text",
							    vs_json_text(position->text)),
						  position->site));
	vs_map_clear(&positions, free_position);
	return list;
}
