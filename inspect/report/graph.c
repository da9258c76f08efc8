/* The wait-for graph. Ranks in one state, in one call, on one line are a single node. */
#include "inspect/output.h"
#include "inspect/report/report.h"
#include "replay/symbols/sites.h"

#include <string.h>
#include <sys/param.h>

/* Past this many, ranks are grouped by their state alone; that adds at most two for each state. */
#define MAX_EXACT_GROUPS 32
#define MAX_GROUPS 64
#define MAX_SINGLED_OUT 8
#define LANES_A_GROUP 4
#define MAX_RUNS 256

enum edge { NO_EDGE, CONNECTED, LEFT, ANY_OF, NEEDS };

struct standing {
	const char *state, *call, *text, *site, *ending;
	int64_t since;
	bool is_blamed;
};

struct group {
	struct standing standing;
	struct vs_processes ranks;
	int64_t shortest;
	enum edge edges[MAX_GROUPS];
};

struct vs_wait_graph {
	struct vs_pool pool;
	struct group groups[MAX_GROUPS];
	size_t count;
	struct group **of; /* by process */
	struct vs_map
		followed; /* by group and what it waits for: the first rank to, or the graph */
};

static const char *state_of(const struct vs_rank *rank)
{
	if (rank->status == VS_DIED)
		return "died";
	if (rank->status == VS_FINISHED)
		return "finished";
	if (rank->unseen)
		return "unseen";
	if (rank->stuck)
		return "stuck";
	if (rank->waits.all.len)
		return "waiting";
	return rank->status == VS_KILLED ? "killed" : "running";
}

static const char *ending_of(struct vs_pool *pool, const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;
	int signal = vs_fatal_signal(rank->process);

	if (rank->status == VS_KILLED)
		return "killed with the rest of the job";
	if (rank->status != VS_DIED)
		return NULL;
	if (end->said.process && end->words.how == VS_ENDING_EXIT)
		return vs_text(pool, "exited with status %d", end->words.code);
	if (end->said.process && end->words.how != VS_ENDING_RAISE)
		return end->words.how == VS_ENDING_ABORT ? "aborted" : "aborted the job";
	return signal ? vs_text(pool, "ended by %s", vs_signal_name(pool, signal)) : "ended";
}

static struct standing standing_of(struct vs_pool *pool, const struct vs_rank *rank)
{
	const struct vs_thread *thread = vs_main_thread(rank->process);
	const struct vs_wait *wait = rank->waits.all.len ? rank->waits.all.at : NULL;
	struct standing standing = { state_of(rank), "", .ending = ending_of(pool, rank),
				     .since = rank->until };

	if (wait) {
		struct vs_mark at = vs_wait_mark(wait);

		standing.call = vs_text(pool, "%s %s", wait->polls ? "polling" : "in",
					vs_wait_name(pool, wait));
		standing.text = vs_wait_text(pool, wait);
		standing.site = vs_site_of(&at).line;
		standing.since = wait->at.time;
	} else if (rank->unseen) {
		standing.call = "its last events are not in the trace";
	} else if (rank->status != VS_FINISHED && thread && thread->last_call.process) {
		standing.call =
			vs_text(pool, "outside %s, after %s", rank->process->runtime.layer->title,
				vs_call_name(pool, &thread->last_call));
		standing.site = vs_site_of(&thread->last_call).line;
		standing.since = thread->returned;
	}
	standing.text = standing.text ?: standing.call;
	return standing;
}

static bool is_same(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

/* With `exactly`, the peers and tags of their waits must be the same too. */
static struct group *find_group(struct vs_wait_graph *graph, const struct standing *standing,
				bool exactly)
{
	for (struct group *group = graph->groups; group < graph->groups + graph->count; group++) {
		const struct standing *its = &group->standing;

		if (its->is_blamed == standing->is_blamed && is_same(its->state, standing->state) &&
		    is_same(its->call, standing->call) && is_same(its->site, standing->site) &&
		    is_same(its->ending, standing->ending) &&
		    (!exactly || is_same(its->text, standing->text)))
			return group;
	}
	return NULL;
}

static void place(struct vs_wait_graph *graph, const struct vs_rank *rank, bool is_blamed,
		  bool exactly)
{
	struct standing standing = standing_of(&graph->pool, rank);
	struct group *group;

	standing.is_blamed = is_blamed;
	group = find_group(graph, &standing, exactly);
	if (!group && graph->count >= MAX_EXACT_GROUPS) {
		standing.call = standing.text = "in other places";
		standing.site = standing.ending = NULL;
		group = find_group(graph, &standing, false);
	}
	if (!group) {
		group = &graph->groups[graph->count++];
		*group = (struct group){ standing, .shortest = VS_NEVER };
	}
	if (!is_same(group->standing.text, standing.text))
		group->standing.text = standing.call;
	group->shortest = MIN(group->shortest, MAX(rank->until - standing.since, 0));
	vs_processes_add(&group->ranks, rank->process);
	graph->of[rank->process->number] = group;
}

static void add_edge(struct vs_wait_graph *graph, const struct vs_rank *from,
		     const struct vs_process *to, enum edge kind)
{
	const struct group *target = graph->of[to->number];
	enum edge *edges = graph->of[from->process->number]->edges;

	if (target)
		edges[target - graph->groups] = MAX(edges[target - graph->groups], kind);
}

/* In verbs nothing says whom a rank waits for, only where its open requests lead. */
static void add_connected(struct vs_wait_graph *graph, const struct vs_rank *rank)
{
	VS_EACH_VALUE(struct vs_qp, qp, vs_verbs(rank->process)->qps) {
		const struct vs_connection *here = qp->connection;

		if (here && here->peer &&
		    (vs_is_driven_directly(qp) || here->stranded.count || here->unfilled.count ||
		     qp->sends.open.count || vs_receive_queue(qp)->open.count))
			add_edge(graph, rank, here->peer->rtr.process, CONNECTED);
	}
}

/* A rank that is alone in a collective lacks data from those who have left it. */
static void add_leavers(struct vs_wait_graph *graph, const struct vs_rank *rank,
			const struct vs_op *op)
{
	for (int member = 0; member < op->comm->size; member++)
		if (op->collective->parts[member].left && vs_member(op->comm, member))
			add_edge(graph, rank, vs_member(op->comm, member), LEFT);
}

static bool names_ranks(const struct vs_wait *wait)
{
	return vs_is_followed(wait) || wait->layer == &vs_nccl_layer;
}

/*
 * Many ranks may wait for one large set. A rank has no edge to itself, so two of a group show all
 * that the group has.
 */
static bool is_news(struct vs_wait_graph *graph, const struct vs_rank *rank, const void *awaited,
		    bool any)
{
	struct vs_key key =
		VS_KEY((uintptr_t)graph->of[rank->process->number], (uintptr_t)awaited, any);
	const void *first = vs_map_get(&graph->followed, key);

	if (first == rank || first == graph)
		return false;
	vs_map_put(&graph->followed, key, first ? (void *)graph : (void *)rank);
	return true;
}

static void add_edges(struct vs_wait_graph *graph, const struct vs_rank *rank)
{
	VS_EACH(need, rank->needs) {
		const struct vs_op *op = vs_op_needed(need);
		size_t others;

		if (!names_ranks(need->wait) ||
		    (need->from->ranks.all.len > 1 && !is_news(graph, rank, need->from, need->any)))
			continue;
		others = vs_count_others(need);
		VS_EACH(other, need->from->ranks.all)
			if (*other != rank->process || !need->from->what)
				add_edge(graph, rank, *other,
					 need->any && others > 1 ? ANY_OF : NEEDS);
		if (!others && op && op->collective && is_news(graph, rank, op->collective, false))
			add_leavers(graph, rank, op);
	}
	if (rank->waits.all.len && !names_ranks(rank->waits.all.at))
		add_connected(graph, rank);
}

/* The first and last rank of each of its first runs, for a rank that has no lane. */
static json_t *runs_json(const struct vs_processes *ranks)
{
	const struct vs_process *const *at = ranks->all.at;
	json_t *runs = json_array();

	for (size_t first = 0, i = 0; i < ranks->all.len && json_array_size(runs) < MAX_RUNS; i++) {
		if (i + 1 < ranks->all.len && at[i + 1]->rank - 1 <= at[i]->rank)
			continue;
		json_array_append_new(runs, json_pack("[ii]", at[first]->rank, at[i]->rank));
		first = i + 1;
	}
	return runs;
}

static json_t *group_json(struct vs_wait_graph *graph, const struct vs_plan *plan,
			  struct group *group)
{
	static const char *const kinds[] = { NULL, "connected", "left", "any", "needs" };
	const struct standing *standing = &group->standing;
	json_t *edges = json_array(), *lanes = json_array();

	for (size_t i = 0; i < graph->count; i++)
		if (group->edges[i])
			json_array_append_new(edges, json_pack("{s:i, s:s}", "to", (int)i, "kind",
							       kinds[group->edges[i]]));
	VS_EACH(process, group->ranks.all)
		if (vs_lane_of(plan, *process) != VS_NO_LANE)
			json_array_append_new(lanes, json_integer(vs_lane_of(plan, *process)));
	return json_pack("{s:I, s:o, s:s, s:o, s:s, s:b, s:o, s:o, s:o, s:I, s:I, s:o}", "size",
			 (json_int_t)group->ranks.all.len, "runs", runs_json(&group->ranks), "name",
			 vs_ranks_name(&graph->pool, &group->ranks), "lanes", lanes, "state",
			 standing->state, "blamed", standing->is_blamed, "text",
			 vs_json_text(standing->text), "site", vs_json_text(standing->site),
			 "ending", vs_json_text(standing->ending), "since", standing->since,
			 "duration", group->shortest, "edges", edges);
}

/* From its first to its last, evenly. */
static void want_lanes(struct vs_plan *plan, struct group *group)
{
	size_t last = group->ranks.all.len - 1;

	for (size_t i = 0; i < LANES_A_GROUP; i++)
		vs_want_lane(plan, group->ranks.all.at[last * i / (LANES_A_GROUP - 1)]);
}

struct vs_wait_graph *vs_wait_graph_new(struct vs_plan *plan, const struct vs_state *state,
					const struct vs_verdict *verdict)
{
	const struct vs_node *root = verdict->findings.len ? verdict->findings.at[0] : NULL;
	struct vs_wait_graph *graph = VS_NEW(struct vs_wait_graph);

	graph->of = vs_alloc(state->job->processes.len, sizeof(struct group *));
	for (size_t i = 0; root && !root->is_warning && i < root->ranks.all.len; i++)
		if (vs_rank_of(root->ranks.all.at[i]))
			place(graph, vs_rank_of(root->ranks.all.at[i]), true,
			      root->ranks.all.len <= MAX_SINGLED_OUT);
	VS_EACH(rank, state->ranks)
		if (!graph->of[rank->process->number])
			place(graph, rank, false, false);
	VS_EACH(rank, state->ranks)
		add_edges(graph, rank);
	for (size_t i = 0; i < graph->count; i++) {
		vs_processes_settle(&graph->groups[i].ranks);
		want_lanes(plan, &graph->groups[i]);
	}
	return graph;
}

json_t *vs_graph_json(const struct vs_plan *plan, struct vs_wait_graph *graph)
{
	json_t *groups = json_array();

	for (size_t i = 0; i < graph->count; i++) {
		json_array_append_new(groups, group_json(graph, plan, &graph->groups[i]));
		vs_processes_clear(&graph->groups[i].ranks);
	}
	vs_pool_clear(&graph->pool);
	vs_map_forget(&graph->followed);
	free(graph->of);
	free(graph);
	return groups;
}
