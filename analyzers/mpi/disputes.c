/* The finding for a collective whose members disagree. */
#include "analyzers/mpi/shares.h"
#include "analyzers/mpi/suspects.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <sys/param.h>

void vs_cite_part(struct vs_node *finding, const struct vs_collective *collective, int member)
{
	vs_cite_call(finding, &collective->parts[member].at,
		     vs_part_details(finding->pool, collective, member));
}

void vs_cite_side(struct vs_node *finding, const struct vs_collective *collective,
		  const struct vs_processes *side)
{
	for (size_t i = 0; i < side->all.len && i < VS_MAX_CITED_PER_SIDE; i++)
		vs_cite_part(finding, collective, vs_member_of(collective->comm, side->all.at[i]));
}

static const char *claim(struct vs_pool *pool, const struct vs_collective *collective,
			 const struct vs_mismatch *found, int member, int64_t bytes)
{
	const struct vs_part *part = &collective->parts[member];
	const struct vs_data data = vs_party_data(part);
	enum vs_dispute over = found->over;
	VS_LOCAL_SET(party);
	const char *who;

	for (int other = 0; other < collective->comm->size; other++)
		if (found->opinions[other] == found->opinions[member])
			vs_processes_add(&party, collective->parts[other].at.process);
	who = vs_ranks_name(pool, &party);
	if (over == VS_OVER_DATATYPE)
		return vs_text(pool, "%s gave %s", who, vs_data_text(pool, &data));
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

static void describe_pair(struct vs_node *finding, const struct vs_mismatch *found,
			  const struct vs_process *one, const struct vs_process *other)
{
	bool is_typed = found->over == VS_OVER_DATATYPE;

	VS_SAY_MORE(finding, "%s sends %s, but %s expects %s from %s", one->name,
		    is_typed ? found->difference.one
			     : VS_COUNTED(finding, found->one_bytes, "byte"),
		    one == other ? "it" : other->name,
		    is_typed ? found->difference.other
			     : VS_COUNTED(finding, found->other_bytes, "byte"),
		    one == other ? "itself" : "it");
	if (is_typed && found->difference.at)
		VS_SAY_MORE(finding, ", at byte %" PRId64, found->difference.at);
}

static void describe_dispute(struct vs_node *finding, const struct vs_collective *collective,
			     const struct vs_mismatch *found)
{
	static const char *const advice[] = {
		[VS_OVER_ROOT] = "give every rank the same root, numbered within this communicator",
		[VS_OVER_REDUCTION] = "give every rank the same operation",
		[VS_OVER_SIZE] = "make count and datatype come to the same bytes at both ends; a "
				 "count is for one peer, not the total",
		[VS_OVER_DATATYPE] = "give every rank the same sequence of predefined types; equal "
				     "sizes are not enough, as MPI converts nothing",
	};
	const struct vs_mark *one = &collective->parts[found->one].at,
			     *other = &collective->parts[found->other].at;
	struct vs_pool *pool = finding->pool;

	finding->time = MAX(one->time, other->time);
	finding->advice = advice[found->over];
	if (found->over == VS_OVER_OPERATION)
		VS_ADVISE(
			finding,
			"all ranks of a %s must call the same collectives in the same order; look "
			"for a branch that only some take",
			vs_comm_noun(collective->comm->type));
	else if (collective->comm->type == VS_FILE)
		finding->advice = "give every rank the same size for the file";
	VS_SAY(finding, "in %s on %s, ",
	       found->over == VS_OVER_OPERATION ? vs_text(pool, "collective #%u", collective->seq)
						: vs_call_name(pool, one),
	       vs_comm_name(pool, collective->comm));
	if (found->by_pair)
		describe_pair(finding, found, one->process, other->process);
	else
		VS_SAY_MORE(finding, "%s, but %s",
			    claim(pool, collective, found, found->one, found->one_bytes),
			    claim(pool, collective, found, found->other, found->other_bytes));
}

void vs_report_dispute(struct vs_graph *graph, const struct vs_collective *collective)
{
	static const enum vs_kind kinds[] = { [VS_OVER_OPERATION] = VS_OTHER_OPERATION,
					      [VS_OVER_ROOT] = VS_OTHER_ROOT,
					      [VS_OVER_REDUCTION] = VS_OTHER_REDUCTION,
					      [VS_OVER_SIZE] = VS_OTHER_SIZE,
					      [VS_OVER_DATATYPE] = VS_OTHER_DATATYPE };
	struct vs_mismatch found = vs_find_mismatch(collective);
	struct vs_node *finding = vs_add_fault(graph, kinds[found.over], 0);
	VS_LOCAL_SET(others);

	finding->ranks = found.blamed;
	vs_processes_settle(&finding->ranks);
	for (int member = 0; member < collective->comm->size; member++)
		if (!vs_processes_has(&finding->ranks, collective->parts[member].at.process))
			vs_processes_add(&others, collective->parts[member].at.process);
	vs_cite_part(finding, collective, found.one);
	vs_cite_part(finding, collective, found.other);
	vs_cite_side(finding, collective, &finding->ranks);
	vs_cite_side(finding, collective, &others);
	vs_link_bad_collective(finding, collective);
	describe_dispute(finding, collective, &found);
	vs_doubt(finding, found.close);
	free(found.opinions);
}
