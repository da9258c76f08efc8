/* Collectives that some members never entered: they are in another one, or have left. */
#include "analyzers/mpi/suspects.h"

#include <sys/param.h>

static void blame_side(struct vs_node *finding, const struct vs_processes *side, bool is_guilty)
{
	for (size_t i = 0; is_guilty && i < side->all.len; i++)
		vs_blame(finding, side->all.at[i]);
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

/* Whether that member of `there` has passed it by for good, and has not called `function` in it. */
static bool has_passed(const struct vs_collective *there, int member, unsigned function,
		       bool out_of_step)
{
	const struct vs_mark *at = &there->parts[member].at;

	if (at->process)
		return at->function != function;
	return knows_turn(there, member) &&
	       (out_of_step || vs_cannot_go_on(vs_member(there->comm, member)));
}

/*
 * Whether those who called `function` in `here` include members of `there`, all of whom have passed
 * that by. Ranks that are `out_of_step` elsewhere need no other proof of that.
 */
static bool passed_by(const struct vs_collective *here, const struct vs_collective *there,
		      unsigned function, bool out_of_step)
{
	const struct vs_comm *smaller =
		here->comm->size < there->comm->size ? here->comm : there->comm;
	bool any = false;

	for (int i = 0; i < smaller->size; i++) {
		const struct vs_process *process = vs_member(smaller, i);
		int caller = vs_member_of(here->comm, process),
		    member = vs_member_of(there->comm, process);

		if (caller < 0 || member < 0 || !here->parts[caller].at.process ||
		    here->parts[caller].at.function != function)
			continue;
		if (!has_passed(there, member, function, out_of_step))
			return false;
		any = true;
	}
	return any;
}

static const struct vs_mark *first_call(struct vs_suspect *suspect)
{
	if (!suspect->first) {
		VS_FREED struct camp all = callers(suspect->collective, NULL);

		suspect->first = all.first;
	}
	return suspect->first;
}

/* Blames the smaller camp, or both, and puts that one first. */
static struct vs_node *blame_camps(struct vs_graph *graph, enum vs_kind kind, struct camp *few,
				   struct camp *many)
{
	struct vs_node *finding =
		vs_add_fault(graph, kind, MAX(few->first->time, many->first->time));
	struct camp swapped = *few;

	if (few->ranks.all.len > many->ranks.all.len) {
		*few = *many;
		*many = swapped;
	}
	blame_side(finding, &few->ranks, true);
	blame_side(finding, &many->ranks, few->ranks.all.len == many->ranks.all.len);
	vs_cite_side(finding, few->collective, &few->ranks);
	vs_cite_side(finding, many->collective, &many->ranks);
	vs_link_bad_collective(finding, few->collective);
	vs_link_bad_collective(finding, many->collective);
	return finding;
}

/* Two groups made the same call, each on a communicator on which it misses the other. */
static bool find_other_comm(struct vs_graph *graph, const struct vs_suspect *lacking,
			    const struct vs_suspect *other)
{
	VS_FREED struct camp a = { 0 };
	VS_FREED struct camp b = { 0 };
	unsigned function = lacking->first->function;
	struct vs_pool *pool = &graph->pool;
	struct vs_node *finding;

	if (!passed_by(lacking->collective, other->collective, function, false) ||
	    !passed_by(other->collective, lacking->collective, function, other->dispute))
		return false;
	a = callers(lacking->collective, NULL);
	b = callers(other->collective, lacking->first);
	if (!a.first || !b.first)
		return false;
	finding = blame_camps(graph, VS_OTHER_COMMUNICATOR, &a, &b);
	VS_SAY(finding, "%s called %s on %s, but %s called it on %s", vs_ranks_name(pool, &a.ranks),
	       vs_mpi_info(a.first->function)->name, vs_comm_name(pool, a.collective->comm),
	       vs_ranks_name(pool, &b.ranks), vs_comm_name(pool, b.collective->comm));
	VS_ADVISE(finding,
		  "pass the same %s on every rank; where both calls are meant, make them in the "
		  "same order",
		  vs_comm_noun(a.collective->comm->type));
	return true;
}

static bool is_stuck_on(const struct vs_process *process, const struct vs_comm *comm)
{
	if (!vs_is_held(process))
		return false;
	VS_EACH(need, vs_rank_of(process)->needs) {
		const struct vs_op *op = vs_op_needed(need);

		if (op && op->collective && op->comm == comm && vs_is_in_cycle(need))
			return true;
	}
	return false;
}

/* Those who are stuck in one collective or a later one like it, and so keep another waiting. */
static struct camp stuck_in(const struct vs_collective *collective,
			    const struct vs_collective *missed)
{
	struct camp camp = { .collective = collective };

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_mark *at = &collective->parts[member].at;
		int there;

		if (!at->process || !is_stuck_on(at->process, collective->comm))
			continue;
		there = vs_member_of(missed->comm, at->process);
		if (there < 0 || vs_has_entered(missed, there) || !knows_turn(missed, there))
			continue;
		vs_processes_add(&camp.ranks, at->process);
		if (!camp.first || at->time < camp.first->time)
			camp.first = at;
	}
	return camp;
}

static bool is_on_window_or_file(const struct vs_suspect *suspect)
{
	return vs_mpi_subject(vs_mpi_info(suspect->first->function));
}

/* The members of both that are in neither. They could yet turn the vote. */
static size_t count_undecided(const struct vs_collective *a, const struct vs_collective *b)
{
	size_t count = 0;

	for (int member = 0; member < a->comm->size; member++) {
		const struct vs_process *process = vs_member(a->comm, member);
		int there = process && !vs_has_entered(a, member) ? vs_member_of(b->comm, process)
								  : VS_NO_MEMBER;

		count += there >= 0 && !vs_has_entered(b, there);
	}
	return count;
}

/*
 * A window or file shares its members with the communicator that it came from, and programs treat
 * their collectives as one sequence. Between two communicators, this is only a cycle.
 */
static bool find_other_call(struct vs_graph *graph, const struct vs_collective *lacking,
			    const struct vs_collective *other)
{
	VS_FREED struct camp a = stuck_in(lacking, other);
	VS_FREED struct camp b = stuck_in(other, lacking);
	struct vs_pool *pool = &graph->pool;
	struct vs_node *finding;
	size_t undecided;

	if (!a.first || !b.first)
		return false;
	undecided = count_undecided(lacking, other);
	finding = blame_camps(graph, VS_OTHER_OPERATION, &a, &b);
	VS_SAY(finding, "%s called %s on %s, but %s called %s on %s", vs_ranks_name(pool, &a.ranks),
	       vs_mpi_info(a.first->function)->name, vs_comm_name(pool, a.collective->comm),
	       vs_ranks_name(pool, &b.ranks), vs_mpi_info(b.first->function)->name,
	       vs_comm_name(pool, b.collective->comm));
	VS_ADVISE(
		finding,
		"every rank of a %s must make its collective calls, even with no data, and in one "
		"order with its other collectives",
		vs_comm_noun(MAX(vs_mpi_subject(vs_mpi_info(a.first->function)),
				 vs_mpi_subject(vs_mpi_info(b.first->function)))));
	vs_doubt(finding, undecided && a.ranks.all.len + undecided >= b.ranks.all.len);
	return true;
}

void vs_find_crossing(struct vs_graph *graph, struct vs_suspect *lacking, struct vs_suspect *other)
{
	bool may_differ;

	if (!first_call(lacking) || !first_call(other))
		return;
	may_differ =
		!other->dispute && (is_on_window_or_file(lacking) || is_on_window_or_file(other));
	if (find_other_comm(graph, lacking, other) ||
	    (may_differ && find_other_call(graph, lacking->collective, other->collective)))
		lacking->explained = other->explained = true;
}

/* The smaller side is blamed, or both. Members that are in neither may yet come. */
static void report_skipped(struct vs_graph *graph, const struct vs_collective *collective,
			   struct vs_processes *gone)
{
	VS_FREED struct camp came = callers(collective, NULL);
	size_t absent = gone->all.len, others = (size_t)collective->comm->size - absent;
	size_t undecided = others - came.ranks.all.len;
	struct vs_node *finding;
	struct vs_pool *pool;

	if (!came.first)
		return;
	finding = vs_add_fault(graph, VS_NOT_CALLED, VS_NEVER);
	pool = finding->pool;
	finding->is_tentative = true;
	blame_side(finding, gone, absent <= others);
	blame_side(finding, &came.ranks, others <= absent);
	if (others < absent)
		vs_cite_side(finding, collective, &came.ranks);
	VS_EACH(process, gone->all) {
		struct vs_node *left = vs_finalize_node(*process);

		if (process - gone->all.at < VS_MAX_CITED_PER_SIDE)
			vs_cite_call(finding, &(*process)->runtime.finalize,
				     "without having entered that collective");
		finding->time = MIN(finding->time, MAX(left->time, came.first->time));
		/* With other members absent too, what keeps those may say more of why it left. */
		if (undecided)
			vs_link(left, finding, VS_FACT, "no collective can follow it");
		else
			vs_link(finding, left, VS_ACCOUNT, "that call came too early");
	}
	vs_cite_side(finding, collective, &came.ranks);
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
	VS_ADVISE(finding,
		  "every rank of a %s must call each of its collectives; look for an early return, "
		  "or a loop that ends on a rank's own condition",
		  vs_comm_noun(collective->comm->type));
}

void vs_find_skipped(struct vs_graph *graph, const struct vs_collective *collective)
{
	VS_LOCAL_SET(gone);

	for (int member = 0; member < collective->comm->size; member++) {
		const struct vs_process *process = vs_member(collective->comm, member);

		if (vs_finalize_node(process) && !vs_has_entered(collective, member) &&
		    knows_turn(collective, member) && !vs_mpi(process)->callback.process)
			vs_processes_add(&gone, process);
	}
	if (gone.all.len)
		report_skipped(graph, collective, &gone);
}
