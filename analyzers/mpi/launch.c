/*
 * split-launch: the launcher started several ranks, and each believes that it is alone. Also the
 * notes that say how the ranks of further worlds are numbered.
 */
#include "analyzers/mpi/calls.h"
#include "replay/model/processes.h"

#define MAX_CITED 4
#define MAX_WORLDS_NOTED 4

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

static void find_split(const struct vs_state *state, struct vs_graph *graph)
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

static const char *numbers(struct vs_pool *pool, int first, int count)
{
	return count > 1 ? vs_text(pool, "ranks %d-%d", first, first + count - 1)
			 : vs_text(pool, "rank %d", first);
}

static void note_world(struct vs_graph *graph, const struct vs_world *world)
{
	const struct vs_mark *spawned = &world->spawned;
	struct vs_pool *pool = &graph->pool;
	const char *origin = world->first->is_spawned ? "a spawned world" : "another world";

	if (spawned->process)
		origin = vs_join(pool,
				 vs_text(pool, "the world that %s spawned", spawned->process->name),
				 " at ", vs_site_of(spawned).line);
	VS_PUSH(graph->notes,
		vs_text(pool, "%s %s %s of %s", numbers(pool, world->first_rank, world->size),
			world->size > 1 ? "are" : "is", numbers(pool, 0, world->size), origin));
}

static bool is_troubled(const struct vs_world *world)
{
	for (int i = 0; i < world->size; i++)
		if (vs_is_held(world->ranks[i]) || vs_has_died(world->ranks[i]))
			return true;
	return false;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	const struct vs_mpi_job *mpi = vs_mpi_job(state->job);
	bool are_few = mpi->worlds.len <= 1 + MAX_WORLDS_NOTED;
	int noted = 0;

	find_split(state, graph);
	VS_EACH(world, mpi->worlds)
		if ((*world)->first_rank && (are_few || is_troubled(*world)) &&
		    noted++ < MAX_WORLDS_NOTED)
			note_world(graph, *world);
}

const struct vs_analyzer vs_launch_analyzer = { .conclude = conclude };
