/* split-launch: the launcher started several ranks, and each believes that it is alone. */
#include "analyzers/mpi/calls.h"
#include "replay/model/processes.h"

#define MAX_CITED 4

static bool is_alone(const struct vs_process *process)
{
	return vs_mpi(process)->world && vs_mpi(process)->world->size == 1 &&
	       process->launch_rank >= 0;
}

/*
 * Some launchers give a rank and no size, so it takes a second rank to know. But the first to
 * return from MPI_Init may bring the job down before any other has.
 */
static bool has_company(const struct vs_state *state, const struct vs_process *process)
{
	VS_EACH(rank, state->ranks)
		if (is_alone(rank->process) && rank->process->launch_rank != process->launch_rank &&
		    vs_same_launch(rank->process, process))
			return true;
	return process->launch_size > 1 && state->ranks.len > 1 &&
	       vs_mpi_job(state->job)->worlds.len == 1;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	const struct vs_process *first = NULL;
	struct vs_node *finding;

	VS_EACH(rank, state->ranks)
		if (!first && is_alone(rank->process) && has_company(state, rank->process))
			first = rank->process;
	if (!first)
		return;
	finding = vs_add_fault(graph, VS_SPLIT_LAUNCH, 0);
	finding->voids_job = true;
	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;

		if (!process->is_silent && !vs_same_launch(process, first))
			continue;
		vs_blame(finding, process);
		if (is_alone(process) && finding->evidence.len < MAX_CITED)
			vs_cite_call(finding, &process->runtime.init,
				     vs_text(&graph->pool,
					     "the launcher's rank %d became rank 0 of 1",
					     process->launch_rank));
	}
	VS_SAY(finding,
	       "the launcher started %s, but each became rank 0 of its own "
	       "MPI_COMM_WORLD: the launcher does not belong to the library (%s)",
	       VS_COUNTED(finding, finding->ranks.all.len, "rank"), vs_mpi(first)->library);
	finding->advice = "start the program with the mpiexec of the MPI that it is linked to (ldd "
			  "shows which); under Slurm, choose srun's --mpi to match";
}

const struct vs_analyzer vs_launch_analyzer = { .conclude = conclude };
