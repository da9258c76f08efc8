/* How much of the job the trace shows, and what it cannot. */
#include "analyzers/core/diagnose.h"
#include "analyzers/verbs/transfers.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/hosts.h"
#include "replay/model/processes.h"

static const char *const unmodelled[VS_IS_NONE + 1] = {
	[VS_IS_GROUP] = "make or disconnect communicators without a parent",
	[VS_IS_SPAWN] = "spawn or connect to other jobs",
	[VS_IS_SESSION] = "use sessions",
	[VS_IS_GENERALIZED] = "make generalized requests",
	[VS_IS_PARTITIONED] = "use partitioned communication",
	[VS_IS_RMA] = "use one-sided communication (RMA)",
	[VS_IS_IO] = "use MPI-IO",
	[VS_IS_NONE] = "this release does not know",
};

/* Clears the set. */
static void add_about(struct vs_verdict *verdict, struct vs_processes *ranks, const char *what)
{
	if (ranks->all.len)
		VS_PUSH(verdict->blind_spots, vs_text(&verdict->pool, "%s: %s",
						      vs_ranks_name(&verdict->pool, ranks), what));
	vs_processes_clear(ranks);
}

static void add_gaps(const struct vs_state *state, struct vs_verdict *verdict)
{
	struct vs_processes untraced = { 0 }, lossy = { 0 }, callbacks = { 0 }, missing = { 0 },
			    cut = { 0 };

	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;

		if (process->is_missing)
			vs_processes_add(&missing, process);
		else if (process->untraced)
			vs_processes_add(&untraced, process);
		else if (process->lost)
			vs_processes_add(&lossy, process);
		else if (rank->unseen)
			vs_processes_add(&cut, process);
		vs_processes_add(&callbacks, process->mpi->callback.process);
	}
	verdict->lacks_ranks |= missing.all.len || cut.all.len;
	add_about(verdict, &missing, "all events are missing");
	add_about(verdict, &cut, "traced for only a part of the run");
	add_about(verdict, &untraced, "ran untraced");
	add_about(verdict, &lossy, "events were lost, so a fault may have gone unseen");
	add_about(verdict, &callbacks, "MPI calls made from inside a callback were not recorded");
}

static void add_hosts(const struct vs_job *job, struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->pool;

	VS_EACH(each, job->hosts) {
		const struct vs_host *host = *each;

		if (!host->clock && !host->heartbeat)
			continue;
		if (vs_host_named(job, host->name) == host)
			VS_PUSH(verdict->hosts, host);
		if (!host->clock && !host->live)
			VS_PUSH(verdict->blind_spots,
				vs_text(pool, "host %s: its events are missing", host->name));
		else if (host->heartbeat && !host->live && !host->heartbeat->finished)
			VS_PUSH(verdict->blind_spots,
				vs_text(pool,
					"host %s: its recorder stopped at %s, and its buffers were "
					"not recovered",
					host->name, vs_duration(pool, host->last_sign)));
		else if (host->lags)
			VS_PUSH(verdict->blind_spots, vs_text(pool,
							      "host %s: its recorder lags, and has "
							      "not yet written the latest events",
							      host->name));
		verdict->lacks_ranks |= !host->clock && !host->live;
	}
	if (vs_lacks_recorder(job))
		VS_PUSH(verdict->blind_spots,
			"traced without 'verbscope record', so the trace does not show kills, "
			"stacks, or whether its last events are missing");
	VS_EACH_VALUE(char, name, job->hosts_heard_of) {
		if (vs_host_named(job, name))
			continue;
		VS_PUSH(verdict->blind_spots,
			vs_text(pool, "host %s: it took part, and is missing from the trace",
				name));
		verdict->lacks_ranks = true;
	}
}

static void add_mpi(const struct vs_mpi_job *mpi, size_t job_ranks, struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->pool;

	VS_EACH(world, mpi->worlds) {
		int missing = 0;

		for (int rank = 0; rank < (*world)->size; rank++)
			missing += !(*world)->ranks[rank];
		verdict->lacks_ranks |= (*world)->size > (int)job_ranks;
		if (missing)
			VS_PUSH(verdict->blind_spots,
				vs_text(pool,
					"%d of the %d ranks of MPI_COMM_WORLD were not seen to "
					"return from MPI_Init",
					missing, (*world)->size));
	}
	for (size_t variety = 0; variety < VS_COUNT(unmodelled); variety++)
		if (mpi->unmodelled[variety] && unmodelled[variety])
			VS_PUSH(verdict->blind_spots,
				vs_text(pool, "%s that %s: recorded, but not checked",
					vs_counted(pool, (int64_t)mpi->unmodelled[variety], "call"),
					unmodelled[variety]));
	if (mpi->unfollowed)
		VS_PUSH(verdict->blind_spots,
			vs_text(pool, "%s on communicators whose members are not all in the trace",
				vs_counted(pool, (int64_t)mpi->unfollowed, "operation")));
}

static void add_verbs(const struct vs_state *state, struct vs_verdict *verdict)
{
	bool opened = false, posted = false;

	VS_EACH(rank, state->ranks) {
		opened |= vs_map_count(&rank->process->verbs->devices) > 0;
		posted |= rank->process->verbs->posts > 0;
	}
	if (posted || (verdict->findings.len && !state->job->mpi->worlds.len))
		return;
	if (opened)
		VS_PUSH(verdict->blind_spots, "an RDMA device was opened, but no send went through "
					      "verbs. Shared memory and UCX's mlx5 transports "
					      "bypass it; UCX_TLS=rc_v,ud_v,self brings it back");
	else if (state->job->mpi->worlds.len)
		VS_PUSH(verdict->blind_spots,
			"the layer below MPI: no RDMA device was opened, and shared memory and TCP "
			"are not traced");
}

/* A connection that has worked has another end. So may one whose failure nothing explains. */
static void add_strangers(const struct vs_state *state, struct vs_verdict *verdict)
{
	struct vs_processes ranks = { 0 };

	VS_EACH(each, state->job->verbs->connections) {
		const struct vs_connection *connection = *each;

		if (connection->has_attributes && !connection->peer &&
		    (connection->received || connection->acknowledged ||
		     (connection->failed.at.process &&
		      !vs_transfer_of(state, connection)->explained)))
			vs_processes_add(&ranks, connection->rtr.process);
	}
	add_about(verdict, &ranks,
		  "connected to a process that is not in the trace; record both ends, with "
		  "'verbscope record' around both or inside the launcher");
}

void vs_add_coverage(const struct vs_state *state, struct vs_verdict *verdict)
{
	verdict->ranks = vs_count_ranks(state->job);
	verdict->events = state->job->events;
	verdict->events_lost = state->job->lost;
	verdict->events_wrapped = state->job->wrapped;
	add_gaps(state, verdict);
	add_hosts(state->job, verdict);
	add_mpi(state->job->mpi, state->ranks.len, verdict);
	add_verbs(state, verdict);
	add_strangers(state, verdict);
}
