/* stale-registration: a key that still works, for pages that are no longer the program's. */
#include "analyzers/core/analyzer.h"
#include "analyzers/verbs/transfers.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

#define KIND "stale-registration"

static void cite_use(struct vs_finding *finding, const struct vs_stale_use *use)
{
	struct vs_pool *pool = &finding->verdict->pool;
	const struct vs_region *region = &use->region;

	vs_blame(finding, region->made.process);
	vs_cite(finding, &region->made, region->made_by,
		vs_text(pool, "%" PRIu64 " bytes at 0x%" PRIx64, region->length, region->addr));
	vs_cite(finding, &use->used, use->call,
		vs_text(pool, "%" PRIu64 " bytes at 0x%" PRIx64 ", key 0x%x", use->span.length,
			use->span.addr, use->span.key));
}

static void report_unmapped(const struct vs_stale_use *use, struct vs_verdict *verdict)
{
	struct vs_finding *finding = vs_find(verdict, KIND, "unmapped", VS_MISTAKE, use->used.time);
	struct vs_pool *pool = &verdict->pool;
	const struct vs_hole *hole = &use->hole;

	vs_cite(finding, &hole->at, vs_unmapper_name(hole->by),
		vs_text(pool, "%" PRIu64 " bytes at 0x%" PRIx64, hole->length, hole->addr));
	cite_use(finding, use);
	finding->summary =
		vs_text(pool,
			"%s let go of registered memory in %s, and %s then used its key "
			"0x%x: the device moved the old pages' bytes, not the new ones'",
			vs_process_name(pool, hole->at.process), vs_unmapper_name(hole->by),
			vs_process_name(pool, use->used.process), use->span.key);
	finding->advice = "deregister memory before it is freed or unmapped; a registration cache "
			  "must be told of every munmap";
	/* A shared mapping gets the same pages back. */
	vs_doubt(finding, hole->by == VS_UNMAP_MADVISE);
	finding->can_pass = true;
}

static struct vs_finding *report_fork(const struct vs_process *process, struct vs_verdict *verdict,
				      enum vs_standing standing, int64_t time)
{
	struct vs_finding *finding = vs_find(verdict, KIND, "fork", standing, time);

	finding->confidence = VS_LIKELY;
	vs_blame(finding, process);
	vs_cite(finding, &process->verbs->memory.fork, "fork", "with memory registered");
	return finding;
}

static void report_inherited(const struct vs_stale_use *use, struct vs_verdict *verdict)
{
	const struct vs_process *parent = use->region.made.process;
	struct vs_finding *finding = report_fork(parent, verdict, VS_MISTAKE, use->used.time);

	cite_use(finding, use);
	finding->summary = vs_text(&verdict->pool,
				   "a forked child of %s used its parent's key 0x%x, "
				   "which stands for the parent's pages",
				   vs_process_name(&verdict->pool, parent), use->span.key);
	finding->advice = "let the child open the device and register memory for itself";
}

static void examine_fork(const struct vs_state *state, const struct vs_process *process,
			 struct vs_verdict *verdict)
{
	const struct vs_memory *memory = &process->verbs->memory;
	struct vs_pool *pool = &verdict->pool;
	struct vs_finding *finding;

	if (memory->fork_safety == VS_FORK_ENABLED && memory->child_crash.process) {
		finding = report_fork(process, verdict, VS_LAPSE, memory->child_crash.time);
		vs_cite(finding, &memory->fork_init, "ibv_fork_init",
			"children get no registered pages");
		vs_cite(finding, &memory->child_crash, "wait",
			"the child had a segmentation fault");
		finding->summary =
			vs_text(pool,
				"a forked child of %s crashed, as one does that touches a "
				"page with registered memory under ibv_fork_init",
				vs_process_name(pool, process));
		finding->advice =
			"give registered buffers whole pages of their own, and keep the child "
			"away from them; or use posix_spawn";
	} else if (memory->fork_safety == VS_FORK_DISABLED && memory->used_after_fork.process) {
		/* No trace shows a write, so this is said only where nothing else is known. */
		finding = report_fork(process, verdict, VS_FALLBACK, state->deadline + 1);
		vs_cite(finding, &memory->used_after_fork, "post",
			"with a key from before the fork");
		finding->summary = vs_text(
			pool,
			"%s forked without ibv_fork_init on a kernel that needs it; "
			"a page that it wrote to afterwards is no longer the registered one",
			vs_process_name(pool, process));
		finding->advice = "set RDMAV_FORK_SAFE=1, or call ibv_fork_init first";
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	bool troubled = vs_is_troubled(state);

	VS_EACH(process, state->job->processes) {
		VS_EACH(use, (*process)->verbs->memory.stale_uses) {
			if (use->hole.at.process)
				report_unmapped(use, verdict);
			else if (troubled)
				report_inherited(use, verdict);
		}
		if (troubled)
			examine_fork(state, *process, verdict);
	}
}

const struct vs_analyzer vs_stale_analyzer = { .conclude = conclude };
