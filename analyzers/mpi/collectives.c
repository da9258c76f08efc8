/*
 * collective-mismatch. Only the first trouble on each communicator counts: once the members are out
 * of step, their later calls are compared with the wrong ones.
 */
#include "analyzers/mpi/calls.h"
#include "analyzers/mpi/mismatch.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

#define MAX_SUSPECTS 1024
#define MAX_CITED_PER_SIDE 3

/* A collective that its members disagree about, or that some never entered. */
struct suspect {
	struct vs_collective *collective;
	enum vs_dispute dispute;
	bool explained;
};

struct notes {
	struct vs_map by_comm;
	struct vs_map wrong_reductions; /* which keep the members in step */
};

static void inspect(void *data, struct vs_collective *collective)
{
	enum vs_dispute dispute = vs_dispute_in(collective);
	struct notes *notes = data;
	struct vs_map *suspects =
		dispute == VS_OVER_REDUCTION ? &notes->wrong_reductions : &notes->by_comm;
	struct suspect *suspect;

	if ((!dispute && collective->arrived + collective->unseen >= collective->comm->size) ||
	    vs_map_count(suspects) >= MAX_SUSPECTS)
		return;
	suspect = vs_map_ensure(suspects, VS_KEY(collective->comm->id), sizeof(*suspect));
	if (suspect->collective && (int32_t)(collective->seq - suspect->collective->seq) >= 0)
		return;
	vs_collective_put(suspect->collective);
	*suspect = (struct suspect){ vs_collective_get(collective), dispute, false };
}

static void cite_part(struct vs_node *finding, const struct vs_collective *collective, int member)
{
	vs_cite_call(finding, &collective->parts[member].at,
		     vs_part_details(finding->pool, collective, member));
}

static void cite_side(struct vs_node *finding, const struct vs_collective *collective,
		      const struct vs_processes *side)
{
	for (size_t i = 0; i < side->all.len && i < MAX_CITED_PER_SIDE; i++)
		cite_part(finding, collective, vs_member_of(collective->comm, side->all.at[i]));
}

/* Blames the smaller side, or both. `undecided` ranks may yet join the second. */
static void blame_fewer(struct vs_node *finding, const struct vs_processes *a,
			const struct vs_processes *b, size_t undecided)
{
	VS_EACH(process, a->all)
		if (a->all.len <= b->all.len + undecided)
			vs_blame(finding, *process);
	VS_EACH(process, b->all)
		if (b->all.len + undecided <= a->all.len)
			vs_blame(finding, *process);
}

static const char *claim(struct vs_pool *pool, const struct vs_collective *collective,
			 enum vs_dispute over, int member, int64_t bytes)
{
	const struct vs_part *part = &collective->parts[member];
	struct vs_processes party = { 0 };
	const char *who;

	for (int other = 0; other < collective->comm->size; other++)
		if (vs_same_opinion(collective, over, member, other))
			vs_processes_add(&party, collective->parts[other].at.process);
	who = vs_ranks_name(pool, &party);
	vs_processes_clear(&party);
	if (over == VS_OVER_OPERATION)
		return vs_text(pool, "%s called %s", who, vs_mpi_info(part->at.function)->name);
	if (over == VS_OVER_ROOT)
		return vs_text(pool, "%s named root %d", who, part->root);
	if (over == VS_OVER_REDUCTION)
		return vs_text(pool, "%s reduced with %s", who,
			       part->op == VS_OP_USER ? "its own operation"
						      : vs_mpi_op_name(part->op));
	return vs_text(pool, "%s gave a size of %s", who, vs_counted(pool, bytes, "byte"));
}

static const char *dispute_text(struct vs_pool *pool, const struct vs_collective *collective,
				const struct vs_mismatch *mismatch)
{
	const struct vs_comm *comm = collective->comm;
	const char *one = vs_member_name(pool, comm, mismatch->one);
	const char *other = vs_member_name(pool, comm, mismatch->other);
	const char *where =
		vs_text(pool, "%s on %s",
			mismatch->over == VS_OVER_OPERATION
				? vs_text(pool, "collective #%u", collective->seq)
				: vs_call_name(pool, &collective->parts[mismatch->one].at),
			vs_comm_name(pool, comm));

	if (mismatch->by_pair)
		return vs_text(pool, "in %s, %s sends %s, but %s expects %s from %s", where, one,
			       vs_counted(pool, mismatch->one_bytes, "byte"),
			       mismatch->one == mismatch->other ? "it" : other,
			       vs_counted(pool, mismatch->other_bytes, "byte"),
			       mismatch->one == mismatch->other ? "itself" : "it");
	return vs_text(
		pool, "in %s, %s, but %s", where,
		claim(pool, collective, mismatch->over, mismatch->one, mismatch->one_bytes),
		claim(pool, collective, mismatch->over, mismatch->other, mismatch->other_bytes));
}

static void report_dispute(struct vs_graph *graph, const struct vs_collective *collective)
{
	static const struct {
		enum vs_kind kind;
		const char *advice;
	} disputes[] = {
		[VS_OVER_OPERATION] = { VS_OTHER_OPERATION,
					"all ranks of a communicator must call the "
					"same collectives in the same order; look for "
					"a branch that only some take" },
		[VS_OVER_ROOT] = { VS_OTHER_ROOT,
				   "give every rank the same root, numbered within this "
				   "communicator" },
		[VS_OVER_REDUCTION] = { VS_OTHER_REDUCTION, "give every rank the same operation" },
		[VS_OVER_SIZE] = { VS_OTHER_SIZE,
				   "make count and datatype come to the same bytes at both "
				   "ends; a count is for one peer, not the total" },
	};
	struct vs_mismatch mismatch = vs_find_mismatch(collective);
	struct vs_node *finding = vs_add_fault(graph, disputes[mismatch.over].kind, mismatch.time);
	struct vs_processes others = { 0 };

	VS_EACH(member, mismatch.blamed)
		vs_blame(finding, collective->parts[*member].at.process);
	vs_processes_settle(&finding->ranks);
	for (int member = 0; member < collective->comm->size; member++)
		if (!vs_processes_has(&finding->ranks, collective->parts[member].at.process))
			vs_processes_add(&others, collective->parts[member].at.process);
	cite_part(finding, collective, mismatch.one);
	cite_part(finding, collective, mismatch.other);
	cite_side(finding, collective, &finding->ranks);
	cite_side(finding, collective, &others);
	vs_link_bad_collective(finding, collective);
	finding->summary = dispute_text(&graph->pool, collective, &mismatch);
	finding->advice = disputes[mismatch.over].advice;
	vs_doubt(finding, mismatch.close);
	vs_processes_clear(&others);
	free(mismatch.blamed.at);
}

/* Returns the first of those who entered it by this function. */
static const struct vs_mark *callers(const struct vs_collective *collective, int function,
				     struct vs_processes *side)
{
	const struct vs_mark *first = NULL;

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_mark *at = &collective->parts[member].at;

		if (!at->process || (function >= 0 && at->function != function))
			continue;
		vs_processes_add(side, at->process);
		if (!first || at->time < first->time)
			first = at;
	}
	return first;
}

/* Whether the trace tells how far the member has got on this communicator. */
static bool knows_turn(const struct vs_collective *collective, int member)
{
	const struct vs_process *process = vs_member(collective->comm, member);

	return !vs_has_gaps(process) || (!process->lost && collective->comm->entered[member]);
}

/*
 * Whether `side` holds members of this collective, all of whom have passed it by for good. Ranks
 * that are `out_of_step` elsewhere need no other proof of that.
 */
static bool passed_by(const struct vs_processes *side, const struct vs_collective *collective,
		      int function, bool out_of_step)
{
	bool any = false;

	VS_EACH(process, side->all) {
		int member = vs_member_of(collective->comm, *process);
		const struct vs_mark *at = member < 0 ? NULL : &collective->parts[member].at;

		if (!at)
			continue;
		if (at->process ? at->function == function
				: !knows_turn(collective, member) ||
					  !(out_of_step || vs_cannot_go_on(vs_rank_of(*process))))
			return false;
		any = true;
	}
	return any;
}

struct camp {
	const struct vs_collective *collective;
	const struct vs_mark *first;
	struct vs_processes ranks;
};

static void report_crossing(struct vs_graph *graph, struct camp *few, struct camp *many)
{
	struct vs_pool *pool = &graph->pool;
	int64_t time = few->first->time > many->first->time ? few->first->time : many->first->time;
	struct vs_node *finding = vs_add_fault(graph, VS_OTHER_COMMUNICATOR, time);

	blame_fewer(finding, &few->ranks, &many->ranks, 0);
	cite_side(finding, few->collective, &few->ranks);
	cite_side(finding, many->collective, &many->ranks);
	vs_link_bad_collective(finding, few->collective);
	vs_link_bad_collective(finding, many->collective);
	VS_SAY(finding, "%s called %s on %s, but %s called it on %s",
	       vs_ranks_name(pool, &few->ranks), vs_mpi_info(few->first->function)->name,
	       vs_comm_name(pool, few->collective->comm), vs_ranks_name(pool, &many->ranks),
	       vs_comm_name(pool, many->collective->comm));
	finding->advice = "pass the same communicator on every rank; where both calls are meant, "
			  "make them in the same order";
}

/* Two groups made the same call, each on a communicator on which it misses the other. */
static void find_crossing(struct vs_graph *graph, struct suspect *lacking, struct suspect *other)
{
	struct camp a = { .collective = lacking->collective },
		    b = { .collective = other->collective };

	a.first = callers(a.collective, -1, &a.ranks);
	b.first = a.first ? callers(b.collective, a.first->function, &b.ranks) : NULL;
	if (b.first && passed_by(&a.ranks, b.collective, a.first->function, false) &&
	    passed_by(&b.ranks, a.collective, a.first->function, other->dispute)) {
		bool a_is_fewer = a.ranks.all.len <= b.ranks.all.len;

		report_crossing(graph, a_is_fewer ? &a : &b, a_is_fewer ? &b : &a);
		lacking->explained = other->explained = true;
	}
	vs_processes_clear(&a.ranks);
	vs_processes_clear(&b.ranks);
}

static void report_skipped(struct vs_graph *graph, const struct vs_collective *collective,
			   struct vs_processes *gone)
{
	struct vs_pool *pool = &graph->pool;
	struct vs_processes came = { 0 };
	const struct vs_mark *first = callers(collective, -1, &came);
	size_t undecided = (size_t)collective->comm->size - came.all.len - gone->all.len;
	struct vs_node *finding = vs_add_fault(graph, VS_NOT_CALLED, VS_NEVER);

	finding->is_tentative = true;
	blame_fewer(finding, gone, &came, undecided);
	if (came.all.len + undecided < gone->all.len)
		cite_side(finding, collective, &came);
	for (size_t i = 0; i < gone->all.len; i++) {
		const struct vs_mark *finalize = &gone->all.at[i]->runtime.finalize;
		struct vs_node *left = vs_finalize_node(graph, finalize->process);

		if (i < MAX_CITED_PER_SIDE)
			vs_cite_call(finding, finalize, "without having entered that collective");
		finding->time = MIN(finding->time, MAX(finalize->time, first->time));
		/* With other members absent too, what keeps those may say more of why it left. */
		if (undecided)
			vs_link(left, finding, VS_FACT, "no collective can follow it");
		else
			vs_link(finding, left, VS_ACCOUNT, "that call came too early");
	}
	cite_side(finding, collective, &came);
	VS_EACH(process, came.all) {
		VS_EACH(need, vs_rank_of(*process)->needs)
			if (vs_op_needed(need) && vs_op_needed(need)->collective == collective)
				vs_link(finding, vs_need_node(graph, need), VS_ACCOUNT,
					"it needs every member");
	}
	vs_doubt(finding, undecided && undecided + came.all.len >= gone->all.len &&
				  undecided + gone->all.len >= came.all.len);
	VS_SAY(finding, "%s called %s on %s, but %s went to MPI_Finalize without it",
	       vs_ranks_name(pool, &came), vs_call_name(pool, first),
	       vs_comm_name(pool, collective->comm), vs_ranks_name(pool, gone));
	finding->advice =
		"every rank of a communicator must call each of its collectives; look for "
		"an early return, or a loop that ends on a rank's own condition";
	vs_processes_clear(&came);
}

static void find_skipped(struct vs_graph *graph, const struct vs_collective *collective)
{
	struct vs_processes gone = { 0 };

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_rank *rank = vs_rank_of(vs_member(collective->comm, member));

		if (rank && rank->done && !vs_has_entered(collective, member) &&
		    knows_turn(collective, member) && !vs_mpi(rank->process)->callback.process)
			vs_processes_add(&gone, rank->process);
	}
	if (gone.all.len && collective->arrived)
		report_skipped(graph, collective, &gone);
	vs_processes_clear(&gone);
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct suspect, lacking, notes->by_comm) {
		VS_EACH_VALUE(struct suspect, other, notes->by_comm)
			if (other != lacking && !lacking->dispute && !lacking->explained &&
			    other->dispute <= VS_OVER_OPERATION)
				find_crossing(graph, lacking, other);
	}
	VS_EACH_VALUE(struct suspect, suspect, notes->by_comm) {
		if (suspect->explained)
			continue;
		if (suspect->dispute)
			report_dispute(graph, suspect->collective);
		else
			find_skipped(graph, suspect->collective);
	}
	VS_EACH_VALUE(struct suspect, suspect, notes->wrong_reductions)
		report_dispute(graph, suspect->collective);
}

static void free_suspect(void *suspect)
{
	vs_collective_put(((struct suspect *)suspect)->collective);
	free(suspect);
}

static void release(void *data)
{
	struct notes *notes = data;

	vs_map_clear(&notes->by_comm, free_suspect);
	vs_map_clear(&notes->wrong_reductions, free_suspect);
}

VS_MPI_ANALYZER(collectives, .collective = inspect);
