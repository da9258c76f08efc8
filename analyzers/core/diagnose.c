#include "analyzers/core/diagnose.h"

#include "analyzers/core/roots.h"
#include "base/log.h"
#include "replay/model/hosts.h"

#include <string.h>

struct vs_diagnosis {
	struct vs_job *job;
	struct vs_verdict *verdict;
	bool damaged;
	const struct vs_analyzer *const *analyzers;
	VS_ARRAY(void *) notes;
};

struct vs_diagnosis *vs_diagnosis_begin(struct vs_job *job,
					const struct vs_analyzer *const *analyzers)
{
	struct vs_diagnosis *diagnosis = VS_NEW(struct vs_diagnosis);

	diagnosis->job = job;
	diagnosis->analyzers = analyzers;
	diagnosis->verdict = VS_NEW(struct vs_verdict);
	diagnosis->verdict->coverage.pool = &diagnosis->verdict->graph.pool;
	job->ignore_aftermath = true;
	for (size_t i = 0; analyzers[i]; i++) {
		VS_PUSH(diagnosis->notes, vs_alloc(1, analyzers[i]->notes_size + 1));
		if (analyzers[i]->watch)
			analyzers[i]->watch(diagnosis->notes.at[i], job);
	}
	return diagnosis;
}

void vs_diagnosis_damage(struct vs_diagnosis *diagnosis, const char *sentence)
{
	diagnosis->damaged = true;
	VS_BLIND_SPOT(&diagnosis->verdict->coverage, VS_EVENTS_MISSING, "%s", sentence);
}

void vs_verdict_free(struct vs_verdict *verdict)
{
	vs_state_free((struct vs_state *)verdict->graph.state);
	vs_graph_clear(&verdict->graph);
	free(verdict->findings.at);
	free(verdict->hosts.at);
	free(verdict->layers.at);
	free(verdict->coverage.blind_spots.at);
	free(verdict);
}

struct census {
	struct vs_processes stuck, died;
	size_t alive, killed;
};

static struct census take_census(const struct vs_state *state)
{
	struct census census = { 0 };

	VS_EACH(rank, state->ranks) {
		if (rank->stuck &&
		    (rank->status == VS_ALIVE || rank->blocked || state->first_death == VS_NEVER))
			vs_processes_add(&census.stuck, rank->process);
		if (rank->status == VS_DIED)
			vs_processes_add(&census.died, rank->process);
		census.alive += rank->status == VS_ALIVE;
		census.killed += rank->status == VS_KILLED;
	}
	return census;
}

/* "when --timeout ended the job at 6.0 s". */
static const char *moment(struct vs_pool *pool, const struct vs_job *job)
{
	const char *time = vs_duration(pool, job->now);

	if (job->live)
		return vs_text(pool, "%s into the run, which goes on", time);
	if (job->ended_from_outside == VS_NEVER)
		return vs_text(pool, "when the job was ended at %s", time);
	return vs_text(pool, "when %s ended the job at %s",
		       job->trigger == VS_TRIGGER_SIGNAL
			       ? (job->trigger_signal ? vs_signal_name(pool, job->trigger_signal)
						      : "a signal")
		       : job->trigger == VS_TRIGGER_HANG  ? "--hang-timeout"
		       : job->trigger == VS_TRIGGER_STALL ? "--stall-timeout"
							  : "--timeout",
		       time);
}

static void say(struct vs_verdict *verdict, enum vs_outcome outcome, const char *headline)
{
	verdict->outcome = outcome;
	verdict->headline = headline;
}

/* An effect that sums up the job's state better than a list of stuck ranks; or NULL. */
static const char *headline_of(const struct vs_root *root)
{
	VS_EACH(effect, root->effects.all)
		if ((*effect)->is_headline)
			return (*effect)->summary;
	return NULL;
}

static void judge_faulty(const struct vs_root *root, struct census *census,
			 struct vs_verdict *verdict)
{
	const char *one_sided = headline_of(root);
	struct vs_pool *pool = &verdict->graph.pool;
	const struct vs_job *job = verdict->graph.state->job;

	if (census->stuck.all.len)
		say(verdict, VS_HUNG,
		    one_sided
			    ?: vs_text(pool, "%s %s stuck %s", vs_ranks_name(pool, &census->stuck),
				       vs_agree(&census->stuck, "was", "were"), moment(pool, job)));
	else if (vs_was_ended_for_waiting(job) && !census->died.all.len)
		say(verdict, VS_HUNG, vs_text(pool, "nothing moved %s", moment(pool, job)));
	else if (census->died.all.len)
		say(verdict, VS_FAILED,
		    vs_join(pool,
			    vs_text(pool, "the job broke down at %s",
				    vs_duration(pool, verdict->graph.state->first_death)),
			    "; ", one_sided));
	else if (census->alive || census->killed)
		say(verdict, job->live ? VS_RUNNING : VS_FAILED,
		    vs_text(pool, "something had gone wrong %s", moment(pool, job)));
	else
		say(verdict, VS_FAILED, "the job ran to its end, but something went wrong in it");
}

static void judge_faultless(const struct vs_diagnosis *diagnosis, const struct census *census)
{
	struct vs_verdict *verdict = diagnosis->verdict;
	struct vs_pool *pool = &verdict->graph.pool;
	const struct vs_job *job = diagnosis->job;

	if (diagnosis->damaged)
		say(verdict, VS_UNKNOWN, "the trace is damaged, and what is left shows no fault");
	else if (!verdict->layers.len && !job->wrapped)
		say(verdict, VS_UNKNOWN, "the trace holds no traffic to judge");
	else if (census->alive && !job->live && job->ended_from_outside == VS_NEVER)
		say(verdict, VS_UNKNOWN, "the trace stops before the job did, and shows no fault");
	else if (verdict->coverage.lacks_ranks && !job->live)
		say(verdict, VS_UNKNOWN,
		    "the trace lacks some of the job, and the rest shows no fault");
	else if (census->alive || census->killed)
		say(verdict, VS_RUNNING, vs_text(pool, "no fault had shown %s", moment(pool, job)));
	else
		say(verdict, VS_HEALTHY,
		    vs_text(pool, "%s finished, and what was recorded shows no error",
			    vs_counted(pool, verdict->ranks, "rank")));
}

static void build_graph(struct vs_diagnosis *diagnosis)
{
	struct vs_graph *graph = &diagnosis->verdict->graph;

	graph->state = vs_state_new(diagnosis->job);
	vs_add_ranks(graph);
	for (size_t i = 0; i < diagnosis->notes.len; i++) {
		const struct vs_analyzer *analyzer = diagnosis->analyzers[i];

		if (analyzer->conclude)
			analyzer->conclude(diagnosis->notes.at[i], graph->state, graph);
		if (analyzer->release)
			analyzer->release(diagnosis->notes.at[i]);
		free(diagnosis->notes.at[i]);
	}
	free(diagnosis->notes.at);
	vs_complete_graph(graph);
	VS_LOG("graph", "%zu nodes for %zu ranks", graph->nodes.len, graph->state->ranks.len);
}

/* Waits that no root leads to are a finding if nothing else stopped the job, and else a note. */
static void add_unexplained(struct vs_graph *graph, struct vs_roots *roots)
{
	struct vs_root hang = { 0 };

	if (!roots->all.len || !roots->all.at[0].node->stops_job)
		hang.node = vs_add_unexplained_hang(graph);
	else if (roots->unexplained.all.len)
		VS_PUSH(graph->notes,
			vs_text(&graph->pool, "%s %s too, and no finding leads to that",
				vs_ranks_name(&graph->pool, &roots->unexplained),
				vs_agree(&roots->unexplained, "waits", "wait")));
	if (!hang.node)
		return;
	VS_EACH(node, graph->nodes)
		if ((*node)->listed_as && (*node)->type != VS_FAULT && !(*node)->kind)
			VS_PUSH(hang.effects.all, *node);
	VS_PUSH(roots->all, hang);
	memmove(roots->all.at + 1, roots->all.at, (roots->all.len - 1) * sizeof(hang));
	roots->all.at[0] = hang;
}

static int by_time(const void *a, const void *b)
{
	const struct vs_mark *p = &((const struct vs_evidence *)a)->at;
	const struct vs_mark *q = &((const struct vs_evidence *)b)->at;

	return VS_COMPARE(p->time, q->time) ?: VS_COMPARE(p->seq, q->seq);
}

static void blame_alike(const struct vs_root *root)
{
	struct vs_node *node = root->node;
	struct vs_processes more = { 0 };

	vs_processes_settle(&node->ranks);
	VS_EACH(process, root->alike.all)
		if (!vs_processes_has(&node->ranks, *process))
			vs_processes_add(&more, *process);
	VS_EACH(process, more.all)
		vs_blame(node, *process);
	vs_processes_settle(&node->ranks);
	if (node->predicate && node->ranks.all.len > 1)
		VS_SAY(node, "%s %s", vs_ranks_name(node->pool, &node->ranks), node->predicate);
	else if (more.all.len)
		VS_SAY(node, "%s; likewise %s", node->summary, vs_ranks_name(node->pool, &more));
	vs_processes_clear(&more);
}

static void add_finding(const struct vs_diagnosis *diagnosis, const struct vs_root *root)
{
	struct vs_verdict *verdict = diagnosis->verdict;
	struct vs_node *node = root->node;

	if (node->is_warning && verdict->findings.len && !verdict->findings.at[0]->is_warning)
		return;
	blame_alike(root);
	vs_follow_path(root);
	for (const struct vs_analyzer *const *each = diagnosis->analyzers; *each; each++)
		if ((*each)->annotate)
			(*each)->annotate(node);
	VS_SORT(node->evidence, by_time);
	vs_doubt(node, diagnosis->damaged || vs_lacks_recorder(diagnosis->job));
	if (diagnosis->damaged)
		node->ruled_out = NULL;
	if (node->blind_spot)
		VS_BLIND_SPOT(&verdict->coverage, VS_EVENTS_MISSING, "%s", node->blind_spot);
	vs_list_consequences(root);
	VS_PUSH(verdict->findings, node);
}

struct vs_verdict *vs_diagnosis_end(struct vs_diagnosis *diagnosis)
{
	struct vs_verdict *verdict = diagnosis->verdict;
	struct vs_roots roots;
	struct census census;

	build_graph(diagnosis);
	vs_add_coverage(verdict);
	roots = vs_find_roots(&verdict->graph);
	add_unexplained(&verdict->graph, &roots);
	VS_EACH(root, roots.all)
		add_finding(diagnosis, root);
	census = take_census(verdict->graph.state);
	if (roots.all.len && !roots.all.at[0].node->is_warning)
		judge_faulty(roots.all.at, &census, verdict);
	else
		judge_faultless(diagnosis, &census);
	vs_processes_clear(&census.stuck);
	vs_processes_clear(&census.died);
	vs_roots_clear(&roots);
	free(diagnosis);
	return verdict;
}
