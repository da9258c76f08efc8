/*
 * collective-mismatch. Only the first trouble on each communicator counts: once the members are out
 * of step, their later calls are compared with the wrong ones.
 */
#include "analyzers/mpi/calls.h"
#include "analyzers/mpi/mismatch.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

#define MAX_SUSPECTS 2048
#define MAX_CITED_PER_SIDE 3

/* A collective that its members disagree about, or that some never entered. */
struct suspect {
	struct vs_collective *collective;
	enum vs_dispute dispute;
	bool explained;
};

/* A wrong reduction keeps the members in step, so it counts beside the other troubles. */
struct notes {
	struct vs_map by_comm;
};

static void inspect(void *data, struct vs_collective *collective)
{
	struct vs_map *suspects = &((struct notes *)data)->by_comm;
	enum vs_dispute dispute = vs_dispute_in(collective);
	struct suspect *suspect;

	if ((!dispute && collective->arrived + collective->unseen >= collective->comm->size) ||
	    vs_map_count(suspects) >= MAX_SUSPECTS)
		return;
	suspect =
		vs_map_ensure(suspects, VS_KEY(collective->comm->id, dispute == VS_OVER_REDUCTION),
			      sizeof(*suspect));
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

static void blame_side(struct vs_node *finding, const struct vs_processes *side, bool is_guilty)
{
	for (size_t i = 0; is_guilty && i < side->all.len; i++)
		vs_blame(finding, side->all.at[i]);
}

static const char *claim(struct vs_pool *pool, const struct vs_collective *collective,
			 enum vs_dispute over, int member, int64_t bytes)
{
	const struct vs_part *part = &collective->parts[member];
	VS_LOCAL_SET(party);
	const char *who;

	for (int other = 0; other < collective->comm->size; other++)
		if (vs_opinion(&collective->parts[other], over) == vs_opinion(part, over))
			vs_processes_add(&party, collective->parts[other].at.process);
	who = vs_ranks_name(pool, &party);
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

static void describe_dispute(struct vs_node *finding, const struct vs_collective *collective,
			     const struct vs_mismatch *found)
{
	static const char *const advice[] = {
		[VS_OVER_OPERATION] = "all ranks of a communicator must call the same collectives "
				      "in the same order; look for a branch that only some take",
		[VS_OVER_ROOT] = "give every rank the same root, numbered within this communicator",
		[VS_OVER_REDUCTION] = "give every rank the same operation",
		[VS_OVER_SIZE] = "make count and datatype come to the same bytes at both ends; a "
				 "count is for one peer, not the total",
	};
	const struct vs_mark *one = &collective->parts[found->one].at,
			     *other = &collective->parts[found->other].at;
	struct vs_pool *pool = finding->pool;

	finding->time = MAX(one->time, other->time);
	finding->advice = advice[found->over];
	VS_SAY(finding, "in %s on %s, ",
	       found->over == VS_OVER_OPERATION ? vs_text(pool, "collective #%u", collective->seq)
						: vs_call_name(pool, one),
	       vs_comm_name(pool, collective->comm));
	if (found->by_pair)
		VS_SAY_MORE(finding, "%s sends %s, but %s expects %s from %s", one->process->name,
			    vs_counted(pool, found->one_bytes, "byte"),
			    one == other ? "it" : other->process->name,
			    vs_counted(pool, found->other_bytes, "byte"),
			    one == other ? "itself" : "it");
	else
		VS_SAY_MORE(finding, "%s, but %s",
			    claim(pool, collective, found->over, found->one, found->one_bytes),
			    claim(pool, collective, found->over, found->other, found->other_bytes));
}

static void report_dispute(struct vs_graph *graph, const struct vs_collective *collective)
{
	static const enum vs_kind kinds[] = { [VS_OVER_OPERATION] = VS_OTHER_OPERATION,
					      [VS_OVER_ROOT] = VS_OTHER_ROOT,
					      [VS_OVER_REDUCTION] = VS_OTHER_REDUCTION,
					      [VS_OVER_SIZE] = VS_OTHER_SIZE };
	struct vs_mismatch found = vs_find_mismatch(collective);
	struct vs_node *finding = vs_add_fault(graph, kinds[found.over], 0);
	VS_LOCAL_SET(others);

	finding->ranks = found.blamed;
	vs_processes_settle(&finding->ranks);
	for (int member = 0; member < collective->comm->size; member++)
		if (!vs_processes_has(&finding->ranks, collective->parts[member].at.process))
			vs_processes_add(&others, collective->parts[member].at.process);
	cite_part(finding, collective, found.one);
	cite_part(finding, collective, found.other);
	cite_side(finding, collective, &finding->ranks);
	cite_side(finding, collective, &others);
	vs_link_bad_collective(finding, collective);
	describe_dispute(finding, collective, &found);
	vs_doubt(finding, found.close);
}

/* Those who entered a collective, perhaps by one function only. */
struct camp {
	struct vs_processes ranks;
	const struct vs_collective *collective;
	const struct vs_mark *first;
};

static struct camp callers(const struct vs_collective *collective, const struct vs_mark *like)
{
	struct camp camp = { .collective = collective };

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_mark *at = &collective->parts[member].at;

		if (!at->process || (like && at->function != like->function))
			continue;
		vs_processes_add(&camp.ranks, at->process);
		if (!camp.first || at->time < camp.first->time)
			camp.first = at;
	}
	return camp;
}

/* Whether the trace tells how far the member has got on this communicator. */
static bool knows_turn(const struct vs_collective *collective, int member)
{
	const struct vs_process *process = vs_member(collective->comm, member);

	return !vs_has_gaps(process) || (!process->lost && collective->comm->entered[member]);
}

/*
 * Whether `side` holds members of the other's collective, all of whom have passed it by for good.
 * Ranks that are `out_of_step` elsewhere need no other proof of that.
 */
static bool passed_by(const struct camp *side, const struct camp *other, bool out_of_step)
{
	bool any = false;

	VS_EACH(process, side->ranks.all) {
		int member = vs_member_of(other->collective->comm, *process);
		const struct vs_mark *at = member < 0 ? NULL : &other->collective->parts[member].at;

		if (at && (at->process ? at->function == side->first->function
				       : !knows_turn(other->collective, member) ||
						 !(out_of_step || vs_cannot_go_on(*process))))
			return false;
		any |= at != NULL;
	}
	return any;
}

/* Two groups made the same call, each on a communicator on which it misses the other. */
static void find_crossing(struct vs_graph *graph, struct suspect *lacking, struct suspect *other)
{
	VS_FREED struct camp a = callers(lacking->collective, NULL);
	VS_FREED struct camp b = callers(other->collective, a.first);
	struct camp *few = a.ranks.all.len <= b.ranks.all.len ? &a : &b,
		    *many = few == &a ? &b : &a;
	struct vs_pool *pool = &graph->pool;
	struct vs_node *finding;

	if (!a.first || !b.first || !passed_by(&a, &b, false) || !passed_by(&b, &a, other->dispute))
		return;
	lacking->explained = other->explained = true;
	finding = vs_add_fault(graph, VS_OTHER_COMMUNICATOR, MAX(a.first->time, b.first->time));
	blame_side(finding, &few->ranks, true);
	blame_side(finding, &many->ranks, a.ranks.all.len == b.ranks.all.len);
	cite_side(finding, few->collective, &few->ranks);
	cite_side(finding, many->collective, &many->ranks);
	vs_link_bad_collective(finding, a.collective);
	vs_link_bad_collective(finding, b.collective);
	VS_SAY(finding, "%s called %s on %s, but %s called it on %s",
	       vs_ranks_name(pool, &few->ranks), vs_mpi_info(a.first->function)->name,
	       vs_comm_name(pool, few->collective->comm), vs_ranks_name(pool, &many->ranks),
	       vs_comm_name(pool, many->collective->comm));
	finding->advice = "pass the same communicator on every rank; where both calls are meant, "
			  "make them in the same order";
}

/* The smaller side is blamed, or both. Members that are in neither may yet come. */
static void report_skipped(struct vs_graph *graph, const struct vs_collective *collective,
			   struct vs_processes *gone)
{
	VS_FREED struct camp came = callers(collective, NULL);
	size_t absent = gone->all.len, others = (size_t)collective->comm->size - absent;
	size_t undecided = others - came.ranks.all.len;
	struct vs_node *finding = vs_add_fault(graph, VS_NOT_CALLED, VS_NEVER);
	struct vs_pool *pool = finding->pool;

	finding->is_tentative = true;
	blame_side(finding, gone, absent <= others);
	blame_side(finding, &came.ranks, others <= absent);
	if (others < absent)
		cite_side(finding, collective, &came.ranks);
	VS_EACH(process, gone->all) {
		struct vs_node *left = vs_finalize_node(*process);

		if (process - gone->all.at < MAX_CITED_PER_SIDE)
			vs_cite_call(finding, &(*process)->runtime.finalize,
				     "without having entered that collective");
		finding->time = MIN(finding->time, MAX(left->time, came.first->time));
		/* With other members absent too, what keeps those may say more of why it left. */
		if (undecided)
			vs_link(left, finding, VS_FACT, "no collective can follow it");
		else
			vs_link(finding, left, VS_ACCOUNT, "that call came too early");
	}
	cite_side(finding, collective, &came.ranks);
	VS_EACH(process, came.ranks.all) {
		VS_EACH(need, vs_rank_of(*process)->needs)
			if (vs_op_needed(need) && vs_op_needed(need)->collective == collective)
				vs_link(finding, vs_need_node(graph, need), VS_ACCOUNT,
					"it needs every member");
	}
	vs_doubt(finding,
		 undecided && others >= absent && undecided + absent >= came.ranks.all.len);
	VS_SAY(finding, "%s called %s on %s, but %s went to MPI_Finalize without it",
	       vs_ranks_name(pool, &came.ranks), vs_call_name(pool, came.first),
	       vs_comm_name(pool, collective->comm), vs_ranks_name(pool, gone));
	finding->advice = "every rank of a communicator must call each of its collectives; look "
			  "for an early return, or a loop that ends on a rank's own condition";
}

static void find_skipped(struct vs_graph *graph, const struct vs_collective *collective)
{
	VS_LOCAL_SET(gone);

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_process *process = vs_member(collective->comm, member);

		if (vs_finalize_node(process) && !vs_has_entered(collective, member) &&
		    knows_turn(collective, member) && !vs_mpi(process)->callback.process)
			vs_processes_add(&gone, process);
	}
	if (gone.all.len && collective->arrived)
		report_skipped(graph, collective, &gone);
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
	VS_EACH_VALUE(struct suspect, each, notes->by_comm)
		if (!each->explained)
			(each->dispute ? report_dispute : find_skipped)(graph, each->collective);
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct suspect, suspect, notes->by_comm)
		vs_collective_put(suspect->collective);
	vs_map_clear(&notes->by_comm, free);
}

VS_MPI_ANALYZER(collectives, .collective = inspect);
