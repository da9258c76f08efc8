#include "analyzers/mpi/stranded.h"

#include <string.h>

/* The keys of the lists of unmatched operations. */
#define NAMING(process) VS_KEY((uintptr_t)(process))
#define WILDCARDS_OF(comm, member) VS_KEY(0, (comm)->id, member)
#define ALL_WILDCARDS VS_KEY(0, 0, 1)

static void add_to_list(struct vs_map *lists, struct vs_key key, struct vs_op *op)
{
	struct vs_ops *list = vs_map_ensure(lists, key, sizeof(*list));

	VS_PUSH(list->all, op);
}

static void list_unmatched(void *lists, struct vs_op *op)
{
	add_to_list(lists, op->peer == VS_ANY ? ALL_WILDCARDS : NAMING(vs_peer_of(op)), op);
	if (op->peer == VS_ANY)
		add_to_list(lists, WILDCARDS_OF(op->comm, op->self), op);
}

static bool may_mean_anyone(const struct vs_op *failed)
{
	return !failed->comm || failed->peer == VS_ANY ||
	       (failed->invalid && strstr("source destination", failed->invalid));
}

/* Those of `ops`, which may be NULL, that it would have met had the argument been right. */
static void link_partners(struct vs_node *finding, const struct vs_op *failed,
			  const struct vs_ops *ops)
{
	bool any_peer = may_mean_anyone(failed);
	bool any_tag = failed->any_tag || vs_same_text(failed->invalid, "tag");

	for (size_t i = 0; ops && i < ops->all.len; i++) {
		const struct vs_op *op = ops->all.at[i];

		if ((op->kind == VS_SEND) == (failed->kind == VS_SEND) ||
		    (failed->comm && (op->comm != failed->comm || op->turn != failed->turn)) ||
		    !(any_peer || failed->peer == op->self) ||
		    !(any_tag || op->any_tag || failed->tag == op->tag))
			continue;
		vs_link(finding, vs_op_node(finding->graph, op), VS_FACT,
			"the call that failed would have met it");
		vs_link(finding, vs_finalize_node(failed->at.process), VS_GUESS,
			"it went on as if the call had worked");
	}
}

void vs_link_stranded(struct vs_stranded *stranded, struct vs_node *finding,
		      const struct vs_op *failed)
{
	struct vs_map *lists = &stranded->lists;

	if (!vs_map_count(lists)) {
		vs_map_ensure(lists, ALL_WILDCARDS, sizeof(struct vs_ops));
		vs_each_unmatched(failed->at.process->job, list_unmatched, lists);
	}
	link_partners(finding, failed, vs_map_get(lists, NAMING(failed->at.process)));
	if (failed->kind == VS_SEND)
		link_partners(
			finding, failed,
			vs_map_get(lists, may_mean_anyone(failed)
						  ? ALL_WILDCARDS
						  : WILDCARDS_OF(failed->comm, failed->peer)));
}

void vs_stranded_clear(struct vs_stranded *stranded)
{
	vs_map_clear(&stranded->lists, vs_free_with_array);
}
