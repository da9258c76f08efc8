/* stale-registration: a key that still works, for pages that are no longer the program's. */
#include "analyzers/verbs/transfers.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

/* Wrong data makes no error, and may make a program do anything. */
static void link_wrong_data(struct vs_node *finding, const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	if (!rank || vs_has_survived(process, finding->time))
		return;
	vs_link(finding, rank->status == VS_DIED ? vs_end_node(finding->graph, process) : NULL,
		finding->is_unfelt ? VS_ACCOUNT : VS_GUESS, "the rank may have seen wrong data");
	vs_link(finding, vs_rank_node(finding->graph, process),
		finding->is_unfelt ? VS_ACCOUNT : VS_GUESS, "the rank may have seen wrong data");
}

static void link_readers(struct vs_node *finding, const struct vs_process *owner)
{
	link_wrong_data(finding, owner);
	VS_EACH_QP(qp, owner)
		if (vs_last_connection(qp) && vs_last_connection(qp)->peer)
			link_wrong_data(finding, vs_last_connection(qp)->peer->rtr.process);
}

static void cite_use(struct vs_node *finding, const struct vs_stale_use *use)
{
	const struct vs_region *region = &use->region;

	vs_blame(finding, region->made.process);
	VS_CITE(finding, &region->made, region->made_by, "%" PRIu64 " bytes at 0x%" PRIx64,
		region->length, region->addr);
	VS_CITE(finding, &use->used, use->call, "%" PRIu64 " bytes at 0x%" PRIx64 ", key 0x%x",
		use->span.length, use->span.addr, use->span.key);
}

static void report_unmapped(const struct vs_stale_use *use, struct vs_graph *graph)
{
	struct vs_node *finding = vs_add_fault(graph, VS_STALE_UNMAPPED, use->used.time);
	const struct vs_hole *hole = &use->hole;

	VS_CITE(finding, &hole->at, vs_unmapper_name(hole->by), "%" PRIu64 " bytes at 0x%" PRIx64,
		hole->length, hole->addr);
	cite_use(finding, use);
	VS_SAY(finding,
	       "%s let go of registered memory in %s, and %s then used its key "
	       "0x%x: the device moved the old pages' bytes, not the new ones'",
	       hole->at.process->name, vs_unmapper_name(hole->by), use->used.process->name,
	       use->span.key);
	finding->advice = "deregister memory before it is freed or unmapped; a registration cache "
			  "must be told of every munmap";
	/* A shared mapping gets the same pages back. */
	vs_doubt(finding, hole->by == VS_UNMAP_MADVISE);
	link_readers(finding, use->region.made.process);
}

static struct vs_node *report_fork(const struct vs_process *process, struct vs_graph *graph,
				   bool is_unfelt, int64_t time)
{
	struct vs_node *finding = vs_add_fault(graph, VS_STALE_FORK, time);

	finding->confidence = is_unfelt ? VS_POSSIBLE : VS_LIKELY;
	finding->is_unfelt = is_unfelt;
	link_readers(finding, process);
	vs_blame(finding, process);
	vs_cite(finding, &vs_verbs(process)->memory.fork, "fork", "with memory registered");
	return finding;
}

static void report_inherited(const struct vs_stale_use *use, struct vs_graph *graph)
{
	const struct vs_process *parent = use->region.made.process;
	struct vs_node *finding = report_fork(parent, graph, false, use->used.time);

	cite_use(finding, use);
	VS_SAY(finding,
	       "a forked child of %s used its parent's key 0x%x, "
	       "which stands for the parent's pages",
	       parent->name, use->span.key);
	finding->advice = "let the child open the device and register memory for itself";
}

static void examine_fork(const struct vs_process *process, struct vs_graph *graph)
{
	const struct vs_memory *memory = &vs_verbs(process)->memory;
	struct vs_node *finding;

	if (memory->fork_safety == VS_FORK_ENABLED && memory->child_crash.process) {
		finding = report_fork(process, graph, false, memory->child_crash.time);
		vs_cite(finding, &memory->fork_init, "ibv_fork_init",
			"children get no registered pages");
		vs_cite(finding, &memory->child_crash, "wait",
			"the child had a segmentation fault");
		VS_SAY(finding,
		       "a forked child of %s crashed, as one does that touches a "
		       "page with registered memory under ibv_fork_init",
		       process->name);
		finding->advice =
			"give registered buffers whole pages of their own, and keep the child "
			"away from them; or use posix_spawn";
	} else if (memory->fork_safety == VS_FORK_DISABLED && memory->used_after_fork.process) {
		/* No trace shows a write, so this is said only where nothing else is known. */
		finding = report_fork(process, graph, true, graph->state->job->now);
		vs_cite(finding, &memory->used_after_fork, "post",
			"with a key from before the fork");
		VS_SAY(finding,
		       "%s forked without ibv_fork_init on a kernel that needs it; "
		       "a page that it wrote to afterwards is no longer the registered one",
		       process->name);
		finding->advice = "set RDMAV_FORK_SAFE=1, or call ibv_fork_init first";
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	bool troubled = state->is_troubled;

	VS_EACH(process, state->job->processes) {
		VS_EACH(use, vs_verbs(*process)->memory.stale_uses) {
			if (use->hole.at.process)
				report_unmapped(use, graph);
			else if (troubled)
				report_inherited(use, graph);
		}
		if (troubled)
			examine_fork(*process, graph);
	}
}

const struct vs_analyzer vs_stale_analyzer = { .conclude = conclude };
