/* The tally's counts of windows and files. */
#include "inspect/stats/tally.h"

#include "inspect/timeline/events.h"
#include "replay/layers/mpi/files.h"

static struct vs_site_tally *site_of(struct vs_tally *tally, const struct vs_comm *comm)
{
	struct vs_site_tally *site =
		vs_map_ensure(&tally->sites, vs_origin_key(comm), sizeof(*site));

	site->type = comm->type;
	site->at = comm->made;
	return site;
}

static bool counts(const struct vs_tally *tally, const struct vs_event *event)
{
	return !event->first_seq && vs_counts_at(tally, event->time);
}

static void count_access(struct vs_tally *tally, const struct vs_rma *access)
{
	struct vs_site_tally *site = site_of(tally, access->comm);
	const struct vs_process *origin = access->at.process;
	const struct vs_process *target = vs_member(access->comm, access->target);
	struct vs_pair_tally *pair;

	if (vs_is_chosen(tally, origin))
		vs_add_volume(access->effect == VS_RMA_WRITES  ? &site->puts
			      : access->effect == VS_RMA_READS ? &site->gets
							       : &site->atomics,
			      1, access->bytes);
	if (!target) {
		vs_add(&tally->unplaced_accesses, 1);
		return;
	}
	pair = vs_only_fetches(access) ? vs_pair_of(tally, target, origin)
				       : vs_pair_of(tally, origin, target);
	vs_add_volume(&pair->one_sided, 1, access->bytes);
}

/* The time of the thread's call, if it is in one, will be added to `sum`. */
static void time_call(struct vs_tally *tally, const struct vs_event *event, int64_t *sum)
{
	const struct vs_thread *thread =
		vs_thread_of(tally->job->joined.at.process, event->as.head.tid);
	const struct vs_mark *call = &vs_mpi_thread(thread)->call.at;

	if (call->process && call->function == tally->job->joined.at.function)
		vs_map_put(&tally->timed, VS_KEY(call->process->number, call->seq), sum);
}

void vs_tally_timed_call(struct vs_tally *tally, const struct vs_mark *call, int64_t ns)
{
	int64_t *sum = vs_map_take(&tally->timed, VS_KEY(call->process->number, call->seq));

	if (sum)
		vs_add(sum, ns);
}

static int64_t *epoch_time(struct vs_site_tally *site, unsigned function)
{
	switch (function) {
	case VS_MPI_Win_lock:
	case VS_MPI_Win_lock_all:
		return &site->lock_ns;
	case VS_MPI_Win_post:
	case VS_MPI_Win_start:
	case VS_MPI_Win_complete:
	case VS_MPI_Win_wait:
	case VS_MPI_Win_test:
		return &site->group_ns;
	default:
		return &site->flush_ns;
	}
}

static struct vs_io_tally *io_of(struct vs_site_tally *site, unsigned function)
{
	return vs_mpi_info(function)->kind == VS_KIND_COLLECTIVE ? &site->collective
								 : &site->independent;
}

/* By its name, as the call that ends a split collective has no buffer that is recorded. */
static int64_t *io_time(struct vs_site_tally *site, unsigned function)
{
	struct vs_io_tally *io = io_of(site, function);
	const char *name = vs_mpi_info(function)->name;

	return strstr(name, "read")    ? &io->read_ns
	       : strstr(name, "write") ? &io->write_ns
				       : &io->other_ns;
}

static void follow_collective(struct vs_tally *tally, const struct vs_event *event,
			      const struct vs_comm *comm)
{
	unsigned function = event->as.mpi_collective.function;
	struct vs_site_tally *site;

	if (!comm || comm->type == VS_COMMUNICATOR)
		return;
	site = site_of(tally, comm);
	if (comm->type == VS_FILE) {
		site->collective.calls += counts(tally, event);
		time_call(tally, event, io_time(site, function));
	} else if (function == VS_MPI_Win_fence) {
		site->fences += counts(tally, event);
		time_call(tally, event, &site->fence_ns);
	}
}

static void follow_io(struct vs_tally *tally, const struct vs_event *event,
		      const struct vs_comm *file)
{
	const struct vs_ev_mpi_io *call = &event->as.mpi_io;
	struct vs_io_tally *io;

	if (!file || file->type != VS_FILE)
		return;
	io = io_of(site_of(tally, file), call->function);
	time_call(tally, event, io_time(site_of(tally, file), call->function));
	if (!counts(tally, event))
		return;
	io->calls += vs_mpi_info(call->function)->kind != VS_KIND_COLLECTIVE;
	if (call->bytes >= 0)
		vs_add_volume(vs_is_read(call) ? &io->reads : &io->writes, 1, call->bytes);
}

static void follow_epoch(struct vs_tally *tally, const struct vs_event *event,
			 const struct vs_comm *window)
{
	struct vs_site_tally *site =
		window && window->type == VS_WINDOW ? site_of(tally, window) : NULL;
	int64_t *sum = site ? epoch_time(site, event->as.mpi_epoch.function) : NULL;

	if (!site)
		return;
	site->locks += sum == &site->lock_ns && counts(tally, event);
	time_call(tally, event, sum);
}

static void count_made(struct vs_tally *tally, const struct vs_comm *comm)
{
	if (comm && comm->type != VS_COMMUNICATOR && comm->id > tally->latest_made) {
		site_of(tally, comm)->made++;
		tally->latest_made = comm->id;
	}
}

void vs_tally_windows(struct vs_tally *tally, const struct vs_event *event)
{
	const struct vs_process *process = tally->job->joined.at.process;
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_mpi_access && counts(tally, event) &&
	    vs_joined_access(tally->job, event))
		count_access(tally, vs_joined_access(tally->job, event));
	if (!vs_is_chosen(tally, process))
		return;
	vs_follow_holds(&tally->holds, tally->job, event);
	if (event->id == VS_EV_mpi_comm && vs_counts_at(tally, event->time))
		count_made(tally, vs_comm_numbered(process, as->mpi_comm.comm));
	else if (event->id == VS_EV_mpi_collective && vs_joined_op(tally->job))
		follow_collective(tally, event, vs_joined_op(tally->job)->comm);
	else if (event->id == VS_EV_mpi_io)
		follow_io(tally, event, vs_comm_numbered(process, as->mpi_io.comm));
	else if (event->id == VS_EV_mpi_epoch)
		follow_epoch(tally, event, vs_comm_numbered(process, as->mpi_epoch.comm));
}

void vs_tally_hold(void *tally, const struct vs_hold *hold, int64_t time, bool is_released)
{
	vs_add(&site_of(tally, hold->window)->held_ns, vs_counted_ns(tally, hold->since, time));
}
