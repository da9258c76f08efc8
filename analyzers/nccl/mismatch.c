/* collective-mismatch: members that disagree on a collective, or on the size of a message. */
#include "analyzers/nccl/cite.h"
#include "base/log.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

#define MAX_CITED 4

static const struct {
	enum vs_kind kind;
	const char *advice;
} disputes[] = {
	[VS_NCCL_OVER_OPERATION] = { VS_OTHER_OPERATION,
				     "all members must call the same collectives in the same "
				     "order; "
				     "look for a branch that only some take, here or just before" },
	[VS_NCCL_OVER_ROOT] = { VS_OTHER_ROOT,
				"all members must name the same root, by its rank in "
				"that communicator" },
	[VS_NCCL_OVER_SIZE] = { VS_OTHER_SIZE,
				"all members must give the same count and type; look for tensors "
				"of different shapes, or a collective that one rank left out" },
	[VS_NCCL_OVER_REDUCTION] = { VS_OTHER_REDUCTION,
				     "all members must reduce the same type in the same way" },
};

struct party {
	const struct vs_nccl_op *first;
	size_t size;
};

/* The largest party, and by how many it beats the next. Returns how many have called. */
static size_t count_votes(const struct vs_nccl_comm *comm, uint32_t number,
			  enum vs_nccl_dispute over, struct party *best, size_t *lead)
{
	struct vs_map parties = { 0 };
	size_t second = 0, votes = 0;

	VS_EACH_MEMBER(member, comm) {
		const struct vs_nccl_op *op = vs_nccl_part(member, number);
		struct party *party;

		if (vs_nccl_opinion(op, over) == VS_NCCL_NO_OPINION)
			continue;
		party = vs_map_ensure(&parties, VS_KEY(vs_nccl_opinion(op, over)), sizeof(*party));
		party->first = party->first ?: op;
		party->size++;
		votes++;
	}
	VS_EACH_VALUE(struct party, party, parties) {
		second = MAX(second, MIN(party->size, best->size));
		*best = party->size > best->size ? *party : *best;
	}
	*lead = best->size - second;
	vs_map_clear(&parties, free);
	return votes;
}

static const char *said(struct vs_pool *pool, const struct vs_nccl_op *op,
			enum vs_nccl_dispute over)
{
	return over == VS_NCCL_OVER_OPERATION ? vs_nccl_function_name(op->function)
					      : vs_nccl_arguments(pool, op);
}

/* Its GPU is stuck in the operation, wherever the program has got to. */
static void hold_up(struct vs_node *node, const struct vs_nccl_member *member)
{
	const struct vs_process *process = member->made.process;

	vs_doubt(node, vs_nccl_may_miscount(member));
	if (vs_has_survived(process, node->time) || node->kind == VS_OTHER_REDUCTION)
		return;
	vs_link(node, vs_rank_node(process), VS_FACT, "that operation cannot finish as it should");
	vs_link(node, vs_death_node(process), VS_GUESS, "it may have timed out, or seen an error");
}

static void report(struct vs_graph *graph, const struct vs_nccl_comm *comm, uint32_t number,
		   enum vs_nccl_dispute over)
{
	struct vs_node *node = vs_add_fault(graph, disputes[over].kind, 0);
	const struct vs_nccl_op *odd = NULL;
	struct party best = { 0 };
	size_t lead, votes = count_votes(comm, number, over, &best, &lead);

	VS_EACH_MEMBER(member, comm) {
		const struct vs_nccl_op *op = vs_nccl_part(member, number);
		uint64_t opinion = vs_nccl_opinion(op, over);
		bool differs = opinion != vs_nccl_opinion(best.first, over);

		if (opinion == VS_NCCL_NO_OPINION)
			continue;
		node->time = MAX(node->time, op->at.time);
		if (differs || !lead)
			vs_blame(node, op->at.process);
		if (differs && node->evidence.len < MAX_CITED)
			vs_cite_nccl_op(node, op, NULL);
		odd = differs ? odd ?: op : odd;
	}
	VS_ASSERT(odd && best.first);
	vs_cite_nccl_op(node, best.first, NULL);
	VS_SAY(node, "in collective #%u on NCCL %s, %s has %s, but %s has %s", number,
	       vs_nccl_comm_name(node->pool, odd->member), odd->at.process->name,
	       said(node->pool, odd, over), best.first->at.process->name,
	       said(node->pool, best.first, over));
	if (best.size > 1)
		VS_SAY_MORE(node, ", like %s", VS_COUNTED(node, best.size - 1, "other member"));
	node->advice = disputes[over].advice;
	/* Those yet to call could turn the vote. */
	vs_doubt(node, votes < (size_t)comm->size && lead <= (size_t)comm->size - votes);
	VS_EACH_MEMBER(member, comm)
		hold_up(node, member);
}

/* Later ones may only follow from the first. A reduction leaves the members in step. */
static void check_collectives(struct vs_graph *graph, const struct vs_nccl_comm *comm)
{
	struct {
		uint32_t number;
		enum vs_nccl_dispute over;
	} first[2] = { 0 }, *own;

	VS_EACH_VALUE(struct vs_nccl_tally, collective, comm->collectives) {
		enum vs_nccl_dispute over;

		if (first[0].over && first[0].number < collective->number)
			continue;
		over = vs_nccl_dispute_in(comm, collective->number);
		own = &first[over == VS_NCCL_OVER_REDUCTION];
		if (over && (!own->over || collective->number < own->number)) {
			own->number = collective->number;
			own->over = over;
		}
	}
	for (own = first; own < first + VS_COUNT(first); own++)
		if (own->over)
			report(graph, comm, own->number, own->over);
}

static void report_message(struct vs_graph *graph, const struct vs_nccl_op *send,
			   const struct vs_nccl_op *receive)
{
	struct vs_node *node =
		vs_add_fault(graph, VS_OTHER_SIZE, MAX(send->at.time, receive->at.time));

	vs_blame(node, send->at.process);
	vs_blame(node, receive->at.process);
	vs_cite_nccl_op(node, send, NULL);
	vs_cite_nccl_op(node, receive, NULL);
	VS_SAY(node, "%s sends %s on NCCL %s, where %s receives %s", send->at.process->name,
	       vs_nccl_arguments(node->pool, send), vs_nccl_comm_name(node->pool, send->member),
	       receive->at.process->name, vs_nccl_arguments(node->pool, receive));
	node->advice = "ncclSend and ncclRecv must give the same count and type, and are matched "
		       "only by their order";
	hold_up(node, send->member);
	hold_up(node, receive->member);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(each, vs_nccl_job(state->job)->comms) {
		const struct vs_nccl_comm *comm = *each;

		check_collectives(graph, comm);
		if (comm->unequal[0].member && !comm->is_unsure)
			report_message(graph, &comm->unequal[0], &comm->unequal[1]);
	}
}

const struct vs_analyzer vs_nccl_mismatch_analyzer = { .conclude = conclude };
