/*
 * mpi-error: a call that was refused, that crashed over an argument, or whose arguments MPI
 * forbids. Where programs probe by design, an error that is returned counts only if harm follows.
 */
#include "analyzers/mpi/failures.h"
#include "analyzers/mpi/stranded.h"
#include "replay/model/per_process.h"

#include <signal.h>
#include <string.h>

/* A rank that gives up tells the others and closes what it has open. More is ordinary work. */
#define CALLS_TO_GIVE_UP 4

/* A process's calls that have succeeded since the job's first failure. */
struct tally {
	uint64_t calls, file_calls;
};

struct notes {
	struct vs_map by_line;
	struct vs_per_process tallies;
	bool has_sessions;
};

static struct tally *tally_of(struct notes *notes, const struct vs_process *process)
{
	return vs_ensure_value(&notes->tallies, process, sizeof(struct tally));
}

static struct vs_op *invalid_op(const struct vs_call *call)
{
	VS_EACH(op, call->ops)
		if ((*op)->invalid)
			return *op;
	return NULL;
}

static enum vs_kind kind_of_class(enum vs_mpi_error error, const struct vs_mpi_info *info)
{
	switch (error) {
	case VS_ERR_RMA_SYNC:
	case VS_ERR_RMA_CONFLICT:
		return VS_WRONG_EPOCH;
	case VS_ERR_BUFFER ... VS_ERR_ARG:
	case VS_ERR_ASSERT:
	case VS_ERR_BASE:
	case VS_ERR_DISP:
	case VS_ERR_INFO_KEY ... VS_ERR_INFO:
	case VS_ERR_KEYVAL ... VS_ERR_NAME:
	case VS_ERR_NOT_SAME:
	case VS_ERR_PORT:
	case VS_ERR_RMA_ATTACH:
	case VS_ERR_RMA_RANGE:
	case VS_ERR_RMA_FLAVOR:
	case VS_ERR_SERVICE:
	case VS_ERR_SIZE:
	case VS_ERR_WIN:
	case VS_ERR_VALUE_TOO_LARGE ... VS_ERR_ERRHANDLER:
		return VS_BAD_ARGUMENT;
	case VS_MPI_SUCCESS:
	case VS_ERR_NO_MEM:
		return VS_NO_KIND;
	default:
		if (info->variety == VS_IS_IO)
			return VS_IO_FAILED;
		/* Elsewhere that is the sender's doing. */
		return error == VS_ERR_TRUNCATE && info->kind == VS_KIND_LOCAL ? VS_BAD_ARGUMENT
									       : VS_NO_KIND;
	}
}

static bool has_begun(const struct vs_process *process)
{
	if (process->runtime.init.process || vs_has_gaps(process))
		return true;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (thread->last_call.process && !thread->last_failed)
			return true;
	return false;
}

/* Of a call that did not succeed. A session may outlast MPI_Finalize. */
static enum vs_kind kind_of_moment(const struct notes *notes, const struct vs_mark *call)
{
	const struct vs_mpi_info *info = vs_mpi_info(call->function);

	if (info->variety == VS_IS_ANYTIME || call->function == VS_MPI_Session_init ||
	    notes->has_sessions)
		return VS_NO_KIND;
	if (call->process->runtime.finalized)
		return VS_AFTER_FINALIZE;
	return has_begun(call->process) ? VS_NO_KIND : VS_BEFORE_INIT;
}

static bool is_probe(const struct vs_mpi_info *info)
{
	return info->kind == VS_KIND_LOCAL || info->kind == VS_KIND_OPAQUE ||
	       info->kind == VS_KIND_ATTACH || info->variety == VS_IS_IO ||
	       info->variety == VS_IS_SPAWN || info->variety == VS_IS_SESSION ||
	       (info->variety == VS_IS_RMA && vs_mpi_takes(info, 'N'));
}

/* The program raises these itself, or removes a file in case it is there. */
static bool is_deliberate(const struct vs_failure *failure)
{
	return strstr(vs_mpi_info(failure->call.function)->name, "_call_errhandler") ||
	       (failure->call.function == VS_MPI_File_delete && failure->returned != VS_NEVER);
}

static enum vs_kind judge(struct vs_failure *failure, const struct vs_call *call)
{
	enum vs_kind kind = kind_of_class(failure->error, vs_mpi_info(call->at.function));

	if (is_deliberate(failure))
		return VS_NO_KIND;
	if (kind == VS_IO_FAILED || kind == VS_WRONG_EPOCH)
		return kind;
	failure->op = invalid_op(call);
	if (failure->op)
		return VS_BAD_ARGUMENT;
	if (kind || failure->has_crashed || vs_overlaps_itself(call))
		failure->bad = vs_find_bad_argument(call, &failure->arguments);
	failure->op = failure->bad.op;
	if (kind || failure->bad.what)
		return VS_BAD_ARGUMENT;
	/* A library that runs out may fail an assertion instead of raising an error. */
	return (failure->error || failure->has_crashed) && failure->error != VS_ERR_TRUNCATE &&
			       vs_find_leak(failure)
		       ? VS_LIBRARY_EXHAUSTED
		       : VS_NO_KIND;
}

/* The caller has filled in how it ended. */
static void examine(struct notes *notes, const struct vs_thread *thread, struct vs_failure failure)
{
	const struct vs_call *call = &vs_mpi_thread(thread)->call;
	const struct vs_op *invalid = invalid_op(call);
	struct vs_key key =
		VS_KEY(call->at.process->number, (invalid ? invalid->at : call->at).site);
	struct vs_failure *known = vs_map_get(&notes->by_line, key);

	if (known && !known->is_probe) {
		known->returned = failure.returned;
		return;
	}
	failure.call = call->at;
	if (vs_present_arguments(thread))
		failure.arguments = *vs_present_arguments(thread);
	failure.kind = failure.kind ?: judge(&failure, call);
	if (!failure.kind)
		return;
	failure.is_probe = failure.returned != VS_NEVER && failure.kind != VS_BEFORE_INIT &&
			   failure.kind != VS_AFTER_FINALIZE &&
			   is_probe(vs_mpi_info(call->at.function));
	failure.calls = tally_of(notes, call->at.process)->calls;
	failure.file_calls = tally_of(notes, call->at.process)->file_calls;
	if (failure.op || call->ops.len == 1)
		failure.op = vs_op_get(failure.op ?: call->ops.at[0]);
	vs_map_put(&notes->by_line, key, vs_copy(&failure, 1, sizeof(failure)));
	if (known)
		vs_free_op_holder(known);
}

static void count_success(struct notes *notes, const struct vs_mark *call)
{
	struct tally *tally = tally_of(notes, call->process);

	tally->calls += call->function != VS_MPI_Finalize;
	tally->file_calls += vs_mpi_info(call->function)->variety == VS_IS_IO &&
			     call->function != VS_MPI_File_close &&
			     call->function != VS_MPI_File_delete;
}

static void call_returned(void *data, const struct vs_thread *thread, int error)
{
	const struct vs_call *call = &vs_mpi_thread(thread)->call;
	struct notes *notes = data;

	notes->has_sessions |= call->at.function == VS_MPI_Session_init;
	if (error || invalid_op(call) || vs_overlaps_itself(call))
		examine(notes, thread,
			(struct vs_failure){ .kind = error ? kind_of_moment(notes, &call->at)
							   : VS_NO_KIND,
					     .error = error,
					     .returned = call->at.process->job->now });
	if (!error && notes->by_line.entries)
		count_success(notes, &call->at);
}

static bool is_crash_signal(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
	       signal == SIGABRT;
}

/* Whether a fault or an assertion in this thread's call may be what ended the rank. */
static bool has_crashed(const struct vs_rank *rank, const struct vs_thread *thread)
{
	const struct vs_end *end = &rank->process->ending;

	if (rank->status != VS_DIED || rank->gave_up || end->is_asked_for)
		return false;
	if (!end->said.process)
		return is_crash_signal(vs_fatal_signal(rank->process)) ||
		       vs_present_arguments(thread);
	return thread->tid == end->words.head.tid && !end->words.mpi_error &&
	       (end->words.how != VS_ENDING_RAISE || is_crash_signal(end->words.code));
}

static void examine_last_call(struct notes *notes, const struct vs_rank *rank,
			      const struct vs_thread *thread)
{
	const struct vs_end *end = &rank->process->ending;
	const struct vs_call *call = &vs_mpi_thread(thread)->call;
	struct vs_failure failure = { .returned = VS_NEVER };

	if (!call->at.process || call->at.function == VS_MPI_Abort || rank->unseen)
		return;
	if (end->said.process && thread->tid == end->words.head.tid)
		failure.error = end->words.mpi_error;
	failure.has_crashed = has_crashed(rank, thread);
	/* A destructor's call comes after the rank's last words, and has only its arguments to
	 * show. */
	if (failure.error || failure.has_crashed || vs_present_arguments(thread))
		failure.kind = kind_of_moment(notes, &call->at);
	if (failure.kind || failure.error || failure.has_crashed || invalid_op(call) ||
	    vs_overlaps_itself(call))
		examine(notes, thread, failure);
}

static void report(struct vs_graph *graph, const struct vs_failure *failure,
		   struct vs_stranded *stranded)
{
	struct vs_node *finding = vs_add_failure(graph, failure);
	const struct vs_op *op = failure->op;
	bool is_untimely = failure->kind == VS_BEFORE_INIT || failure->kind == VS_AFTER_FINALIZE;

	/* A library may also refuse what is right, for another rank's mistake. */
	finding->is_tentative = !is_untimely && !(op && op->invalid) && !failure->bad.is_certain;
	vs_link_failed_call(finding, failure->call.process, failure->returned);
	/* A call that has worked leaves nobody out of step. */
	if (!op || (failure->returned != VS_NEVER && !failure->error && !op->invalid))
		return;
	if (op->collective)
		vs_link_bad_collective(finding, op->collective);
	else if (op->kind != VS_COLLECTIVE && op->kind != VS_ONE_SIDED && !is_untimely)
		vs_link_stranded(stranded, finding, op);
}

static bool was_last_work(struct notes *notes, const struct vs_failure *failure)
{
	const struct vs_rank *rank = vs_rank_of(failure->call.process);
	const struct tally *tally = tally_of(notes, failure->call.process);
	const struct vs_mark *finalize = &failure->call.process->runtime.finalize;

	return rank && !rank->unseen && rank->process->intact_since <= failure->returned &&
	       tally->calls - failure->calls <= CALLS_TO_GIVE_UP &&
	       (failure->kind != VS_IO_FAILED || tally->file_calls == failure->file_calls) &&
	       (finalize->process ? finalize->time : rank->until) - failure->returned <=
		       rank->process->job->state->patience;
}

/* A crash, or an error in a call of another kind, has a cause of its own. */
static bool ended_over_it(const struct vs_failure *failure)
{
	const struct vs_end *end = &failure->call.process->ending;

	if (!vs_has_died(failure->call.process))
		return false;
	if (!end->said.process)
		return end->status > 0 && !vs_fatal_signal(failure->call.process);
	if (end->said.in_call && !end->is_asked_for)
		return vs_mpi_info(end->said.function)->variety == VS_IS_IO &&
		       vs_mpi_info(failure->call.function)->variety == VS_IS_IO;
	return end->words.how != VS_ENDING_RAISE;
}

static const struct vs_collective *collective_of(const struct vs_failure *failure)
{
	return failure->op ? failure->op->collective : NULL;
}

/* The collectives that a rank is stuck in. */
static void list_unfinished(const struct vs_state *state, struct vs_map *unfinished)
{
	VS_EACH(rank, state->ranks)
		VS_EACH(need, rank->needs)
			if (rank->stuck && vs_op_needed(need) && vs_op_needed(need)->collective)
				vs_map_put(unfinished,
					   VS_KEY((uintptr_t)vs_op_needed(need)->collective), rank);
}

struct harm {
	bool has_ended, has_left_others, has_left_collective;
};

static struct harm harm_of(struct notes *notes, const struct vs_failure *failure,
			   const struct vs_map *unfinished)
{
	const struct vs_rank *rank = vs_rank_of(failure->call.process);
	bool is_last = was_last_work(notes, failure);

	return (struct harm){
		is_last && ended_over_it(failure),
		is_last && rank->finalize && rank->waiter,
		vs_map_get(unfinished, VS_KEY((uintptr_t)collective_of(failure))),
	};
}

/* One finding for all ranks on which a collective failed, and only a rank's first that did harm. */
static void report_probes(struct notes *notes, struct vs_graph *graph,
			  struct vs_failure *const *probes, size_t count)
{
	VS_LOCAL_MAP(unfinished);
	VS_LOCAL_MAP(by_collective);
	VS_LOCAL_MAP(by_process);

	list_unfinished(graph->state, &unfinished);
	for (size_t i = 0; i < count; i++) {
		const struct vs_failure *failure = probes[i];
		const struct vs_process *process = failure->call.process;
		const struct vs_collective *collective = collective_of(failure);
		struct vs_key key = VS_KEY(collective ? (uintptr_t)collective : (uintptr_t)failure);
		struct harm harm = harm_of(notes, failure, &unfinished);
		struct vs_node *finding = vs_map_get(&by_collective, key);

		if ((!harm.has_ended && !harm.has_left_others && !harm.has_left_collective) ||
		    vs_map_get(&by_process, VS_KEY(process->number)))
			continue;
		if (!finding) {
			finding = vs_add_failure(graph, failure);
			finding->is_tentative = true;
			vs_doubt(finding, !harm.has_left_collective);
			vs_map_put(&by_collective, key, finding);
			if (harm.has_left_collective)
				vs_link_bad_collective(finding, collective);
		}
		vs_map_put(&by_process, VS_KEY(process->number), finding);
		vs_link(finding, harm.has_ended ? vs_death_node(process) : NULL, VS_ACCOUNT,
			"the rank gave up soon after");
		vs_link(finding, harm.has_left_others ? vs_finalize_node(process) : NULL, VS_GUESS,
			"the rank gave up soon after");
	}
	for (size_t i = 0; i < count; i++) {
		struct vs_node *finding =
			vs_map_get(&by_collective, VS_KEY((uintptr_t)collective_of(probes[i])));

		if (finding && finding->kind == probes[i]->kind)
			vs_cite_failure(finding, probes[i]);
	}
}

static int by_time(const void *a, const void *b)
{
	const struct vs_mark *p = &(*(struct vs_failure *const *)a)->call;
	const struct vs_mark *q = &(*(struct vs_failure *const *)b)->call;

	return VS_COMPARE(p->time, q->time) ?: VS_COMPARE(p->process->number, q->process->number);
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	VS_ARRAY(struct vs_failure *) probes = { 0 };
	struct vs_stranded stranded = { 0 };
	struct notes *notes = data;

	VS_EACH(rank, state->ranks)
		VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads)
			examine_last_call(notes, rank, thread);
	VS_EACH_VALUE(struct vs_failure, failure, notes->by_line) {
		if (failure->is_probe)
			VS_PUSH(probes, failure);
		else
			report(graph, failure, &stranded);
	}
	vs_stranded_clear(&stranded);
	VS_SORT(probes, by_time);
	if (probes.len)
		report_probes(notes, graph, probes.at, probes.len);
	free(probes.at);
}

/* A death that no argument explains still shows those of the call. */
static void annotate(struct vs_node *finding)
{
	if (finding->kind < VS_DIED_BY_SIGNAL || finding->kind > VS_DIED_BY_ABORT)
		return;
	VS_EACH(item, finding->evidence) {
		VS_EACH_VALUE(struct vs_thread, thread, item->at.process->threads) {
			const struct vs_arguments *arguments = vs_present_arguments(thread);

			if (arguments && item->at.in_call && item->at.seq == arguments->call)
				item->text = vs_join(finding->pool,
						     vs_arguments_text(finding->pool, arguments),
						     "; ", item->text);
		}
	}
}

static void watch(void *notes, struct vs_job *job)
{
	vs_observe_mpi(job, (struct vs_mpi_observer){ notes, .call_returned = call_returned });
}

static void release(void *data)
{
	struct notes *notes = data;

	vs_map_clear(&notes->by_line, vs_free_op_holder);
	vs_per_process_clear(&notes->tallies, free);
}

const struct vs_analyzer vs_mpi_errors_analyzer = { sizeof(struct notes), watch, release,
						    .conclude = conclude, .annotate = annotate };
