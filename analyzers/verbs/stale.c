/* stale-registration: a key that still works, for pages that are no longer the program's. */
#include "analyzers/verbs/transfers.h"

#include <inttypes.h>

#define RANGE "%" PRIu64 " bytes at 0x%" PRIx64

/* Wrong data makes no error, and may make a program do anything. */
static void link_reader(struct vs_node *finding, const struct vs_process *process)
{
	enum vs_edge_type type = finding->is_unfelt ? VS_ACCOUNT : VS_GUESS;
	const char *reason = "the rank may have seen wrong data";

	if (!vs_rank_of(process) || vs_has_survived(process, finding->time))
		return;
	vs_link(finding, vs_death_node(process), type, reason);
	vs_link(finding, vs_rank_node(process), type, reason);
}

static struct vs_node *begin(struct vs_graph *graph, const struct vs_process *owner,
			     enum vs_kind kind, int64_t time, enum vs_confidence confidence)
{
	struct vs_node *finding = vs_add_fault(graph, kind, time);

	finding->confidence = confidence;
	finding->is_unfelt = confidence == VS_POSSIBLE;
	vs_blame(finding, owner);
	link_reader(finding, owner);
	VS_EACH_QP(qp, owner)
		if (vs_last_connection(qp) && vs_last_connection(qp)->peer)
			link_reader(finding, vs_last_connection(qp)->peer->rtr.process);
	if (kind == VS_STALE_FORK)
		vs_cite(finding, &vs_verbs(owner)->memory.fork, "fork", "with memory registered");
	return finding;
}

static void report_use(struct vs_graph *graph, const struct vs_stale_use *use)
{
	const struct vs_region *region = &use->region;
	const struct vs_hole *hole = &use->hole;
	/* A shared mapping gets the same pages back. */
	bool is_sure = hole->at.process && hole->by != VS_UNMAP_MADVISE;
	struct vs_node *finding = begin(graph, region->made.process,
					hole->at.process ? VS_STALE_UNMAPPED : VS_STALE_FORK,
					use->used.time, is_sure ? VS_PROVEN : VS_LIKELY);

	VS_CITE(finding, &hole->at, vs_unmapper_name(hole->by), RANGE, hole->length, hole->addr);
	VS_CITE(finding, &region->made, region->made_by, RANGE, region->length, region->addr);
	VS_CITE(finding, &use->used, use->call, RANGE ", key 0x%x", use->span.length,
		use->span.addr, use->span.key);
	if (!hole->at.process) {
		VS_SAY(finding,
		       "a forked child of %s used its parent's key 0x%x, which stands for the "
		       "parent's pages",
		       region->made.process->name, use->span.key);
		finding->advice = "let the child open the device and register memory for itself";
		return;
	}
	VS_SAY(finding,
	       "%s let go of registered memory in %s, and %s then used its key 0x%x: the device "
	       "moved the old pages' bytes, not the new ones'",
	       hole->at.process->name, vs_unmapper_name(hole->by), use->used.process->name,
	       use->span.key);
	finding->advice = "deregister memory before it is freed or unmapped; a registration cache "
			  "must be told of every munmap";
}

static void examine_fork(struct vs_graph *graph, const struct vs_process *process)
{
	const struct vs_memory *memory = &vs_verbs(process)->memory;
	struct vs_node *finding;

	if (memory->fork_safety == VS_FORK_ENABLED && memory->child_crash.process) {
		finding = begin(graph, process, VS_STALE_FORK, memory->child_crash.time, VS_LIKELY);
		vs_cite(finding, &memory->fork_init, "ibv_fork_init",
			"children get no registered pages");
		vs_cite(finding, &memory->child_crash, "wait",
			"the child had a segmentation fault");
		VS_SAY(finding,
		       "a forked child of %s crashed, as one does that touches a page with "
		       "registered memory under ibv_fork_init",
		       process->name);
		finding->advice = "give registered buffers whole pages of their own, and keep the "
				  "child away from them; or use posix_spawn";
	} else if (memory->fork_safety == VS_FORK_DISABLED && memory->used_after_fork.process) {
		/* No trace shows a write, so this is said only where nothing else is known. */
		finding = begin(graph, process, VS_STALE_FORK, graph->state->job->now, VS_POSSIBLE);
		vs_cite(finding, &memory->used_after_fork, "post",
			"with a key from before the fork");
		VS_SAY(finding,
		       "%s forked without ibv_fork_init on a kernel that needs it; a page that it "
		       "wrote to afterwards is no longer the registered one",
		       process->name);
		finding->advice = "set RDMAV_FORK_SAFE=1, or call ibv_fork_init first";
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(process, state->job->processes) {
		VS_EACH(use, vs_verbs(*process)->memory.stale_uses)
			if (use->hole.at.process || state->is_troubled)
				report_use(graph, use);
		if (state->is_troubled)
			examine_fork(graph, *process);
	}
}

const struct vs_analyzer vs_stale_analyzer = { .conclude = conclude };
