#include "replay/layers/mpi/layer.h"

#include "replay/layers/mpi/arguments.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/mpi/protocol.h"
#include "replay/layers/mpi/window_state.h"
#include "replay/model/processes.h"
#include "tracepoints/schema.h"

/* Older releases recorded only the entry into these calls, and so do we under an unknown ABI. */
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

void vs_observe_mpi(struct vs_job *job, struct vs_mpi_observer observer)
{
	VS_PUSH(vs_mpi_job(job)->observers, observer);
}

static void put_collective(void *collective)
{
	vs_collective_put(collective);
}

static void put_op(void *op)
{
	vs_op_put(op);
}

static void clear_job(struct vs_job *job)
{
	struct vs_mpi_job *mpi = vs_mpi_job(job);

	vs_op_put(mpi->joined);
	vs_clear_mailboxes(job);
	vs_map_clear(&mpi->partitioned, put_op);
	vs_map_clear(&mpi->collectives, put_collective);
	VS_EACH(world, mpi->worlds)
		vs_world_free(*world);
	free(mpi->worlds.at);
	free(mpi->observers.at);
}

static void clear_process(struct vs_process *process)
{
	struct vs_mpi_process *mpi = vs_mpi(process);

	vs_map_clear(&mpi->ops, put_op);
	vs_map_clear(&mpi->inactive, put_op);
	vs_map_clear(&mpi->buffered, put_op);
	vs_map_clear(&mpi->handles, vs_handle_free);
	vs_map_clear(&mpi->ordinals, free);
	vs_types_clear(process);
	vs_protocol_clear(process);
	free(mpi->library);
}

static void clear_thread(struct vs_thread *thread)
{
	vs_forget_window_calls(thread);
	vs_mpi_forget_calls(thread);
}

static void note_gap(struct vs_process *process)
{
	vs_windows_note_gap(process);
	vs_mpi_note_gap(process);
}

static size_t count_objects(const struct vs_process *process)
{
	return vs_map_count(&vs_mpi(process)->handles);
}

static void notice(struct vs_process *process, const struct vs_event *event)
{
	struct vs_end *end = &process->ending;

	if (event->id == VS_EV_process_start && event->as.process_start.uses_mpi)
		process->runtime.layer = &vs_mpi_layer;
	if (event->id == VS_EV_last_call)
		vs_keep_last_call(process, event);
	if (event->id != VS_EV_process_exit)
		return;
	end->error = end->words.mpi_error ? vs_mpi_error_name(end->words.mpi_error) : NULL;
	end->is_asked_for = end->said.in_call && end->said.function == VS_MPI_Abort;
}

static bool is_report(enum vs_event_id id)
{
	return id == VS_EV_mpi_polling || id == VS_EV_mpi_lock_held || id == VS_EV_mpi_partitions;
}

static bool is_news(const struct vs_process *process, const struct vs_event *event)
{
	const struct vs_thread *thread = vs_map_get(&process->threads, VS_KEY(event->as.head.tid));
	const struct vs_call *call = thread ? &vs_mpi_thread(thread)->call : NULL;

	if (call && call->at.process && call->at.seq == event->first_seq)
		return event->id == VS_EV_mpi_wait && call->hidden;
	return vs_op_id(event) && !vs_map_get(&vs_mpi(process)->ops, VS_KEY(vs_op_id(event)));
}

static void finish(struct vs_job *job)
{
	VS_EACH(process, job->processes)
		vs_finish_windows(*process);
	vs_finish_matching(job);
	vs_finish_collectives(job);
	vs_mpi_job(job)->observers.len = 0;
}

static void find_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	vs_mpi_find_needs(needs, wait);
	vs_window_needs(needs, wait);
}

static const char *awaited_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	return vs_window_awaited_text(pool, wait) ?: vs_mpi_awaited_text(pool, wait);
}

static const char *need_text(struct vs_pool *pool, const struct vs_need *need)
{
	return vs_op_details(pool, vs_op_needed(need));
}

static void list_ops(struct vs_open_items *items, const struct vs_process *process)
{
	struct vs_pool *pool = items->pool;

	VS_EACH_VALUE(struct vs_op, op, vs_mpi(process)->ops) {
		const char *site = vs_site_of(&op->at).line, *text;

		if (op->done)
			continue;
		text = vs_text(pool, "%s %s", vs_mpi_function_name(op->at.function),
			       vs_op_details(pool, op));
		VS_PUSH(items->all,
			(struct vs_open_item){
				vs_text(pool, "open: %s", vs_join(pool, text, "  ", site)),
				json_pack("{s:I, s:s, s:s?}", "time_ns", (json_int_t)op->at.time,
					  "text", vs_printable(pool, text), "site",
					  site ? vs_printable(pool, site) : NULL) });
	}
	vs_list_windows(items, process);
}

static void cover_worlds(struct vs_coverage *coverage, const struct vs_job *job)
{
	struct vs_processes callbacks = { 0 };
	int ranks = 0;

	VS_EACH_RANK(process, job) {
		vs_processes_add(&callbacks, vs_mpi(process)->callback.process);
		ranks++;
	}
	if (callbacks.all.len)
		VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED,
			      "%s: MPI calls made from inside a callback were not recorded",
			      vs_ranks_name(coverage->pool, &callbacks));
	vs_processes_clear(&callbacks);
	VS_EACH(world, vs_mpi_job(job)->worlds) {
		int missing = 0;

		for (int rank = 0; rank < (*world)->size; rank++)
			missing += !(*world)->ranks[rank];
		coverage->lacks_ranks |= (*world)->size > ranks;
		if (missing)
			VS_BLIND_SPOT(coverage, VS_EVENTS_MISSING,
				      "%d of the %d ranks of MPI_COMM_WORLD %s not seen to return "
				      "from MPI_Init",
				      missing, (*world)->size, missing == 1 ? "was" : "were");
	}
}

static bool cover(struct vs_coverage *coverage, const struct vs_job *job)
{
	const struct vs_mpi_job *mpi = vs_mpi_job(job);
	struct vs_pool *pool = coverage->pool;

	cover_worlds(coverage, job);
	for (size_t variety = 0; variety < VS_COUNT(unmodelled); variety++)
		if (mpi->unmodelled[variety] && unmodelled[variety])
			VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED,
				      "%s that %s: recorded, but not checked",
				      vs_counted(pool, (int64_t)mpi->unmodelled[variety], "call"),
				      unmodelled[variety]);
	if (mpi->unfollowed)
		VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED,
			      "%s on communicators whose members are not all in the trace",
			      vs_counted(pool, (int64_t)mpi->unfollowed, "operation"));
	return mpi->messages || mpi->collective_calls || mpi->window_calls || mpi->file_calls ||
	       mpi->unmodelled[VS_IS_RMA] || mpi->unmodelled[VS_IS_IO];
}

const struct vs_layer vs_mpi_layer = {
	.number = VS_LAYER_mpi,
	.name = "mpi",
	.title = "MPI",
	.first_event = VS_EV_mpi_init,
	.last_event = VS_EV_peer_link,
	.job_size = sizeof(struct vs_mpi_job),
	.process_size = sizeof(struct vs_mpi_process),
	.thread_size = sizeof(struct vs_mpi_thread),
	.clear_job = clear_job,
	.clear_process = clear_process,
	.clear_thread = clear_thread,
	.count_objects = count_objects,
	.apply = vs_mpi_apply,
	.notice = notice,
	.is_report = is_report,
	.is_news = is_news,
	.note_gap = note_gap,
	.finish = finish,
	.awaited_sender = vs_mpi_awaited_sender,
	.describe = vs_mpi_describe,
	.waits = vs_mpi_find_waits,
	.needs = find_needs,
	.awaited_text = awaited_text,
	.need_text = need_text,
	.state = list_ops,
	.state_key = "operations",
	.state_noun = "operations",
	.coverage = cover,
	.function_name = vs_mpi_function_name,
	.init_call = "MPI_Init",
	.finalize_call = "MPI_Finalize",
};
