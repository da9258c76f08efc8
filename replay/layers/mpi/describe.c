/* The events of MPI in words. */
#include "replay/layers/mpi/arguments.h"
#include "replay/layers/mpi/files.h"
#include "replay/layers/mpi/layer.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/mpi/protocol.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

#define MAX_RUNS 8
#define RUN_WORDS 3

static const struct vs_wording wordings[VS_EVENT_IDS] = {
	[VS_EV_mpi_init] = { "initialized", "rank {rank!} of {ranks}|{by_session?}by a session|"
					    "{thread_multiple?}MPI_THREAD_MULTIPLE|"
					    "tags up to {tag_ub}|{library}" },
	[VS_EV_mpi_comm_free] = { "handle freed", "" },
	[VS_EV_mpi_meeting] = { "meeting", "with another group|in {function}|tag {tag}|"
					   "{failed?}failed" },
	[VS_EV_mpi_session] = { "sessions", "{sessions!} open|{has_world?}beside MPI_COMM_WORLD" },
	[VS_EV_mpi_callback] = { "callback", "calls {function}, which is not recorded" },
	[VS_EV_mpi_type_free] = { "datatype", "freed" },
	[VS_EV_mpi_polling] = { "still polling", "{empty_polls:empty poll}" },
	[VS_EV_mpi_inactive] = { "inactive request", "from {function}|after {starts:start}" },
	[VS_EV_mpi_partitions] = { "partitions", "{partitions!} in all|{unready} not ready, from "
						 "partition {first_unready!}|start {round}" },
	[VS_EV_mpi_local] = { "local request", "no other rank has a share in it" },
	[VS_EV_mpi_window] = { "window", "exposes {size!} bytes|in units of {unit:byte}" },
	[VS_EV_mpi_threads_met] = { "threads meet", "thread {other} is in a collective here too" },
};

/* "0-4, 7, 8 to 14 in steps of 2" */
static const char *runs_text(struct vs_pool *pool, const int32_t *words, size_t length)
{
	const char *text = NULL;

	for (size_t i = 0; i < length / RUN_WORDS && i < MAX_RUNS; i++, words += RUN_WORDS) {
		int64_t last = words[0] + ((int64_t)words[1] - 1) * words[2];
		const char *run = vs_text(pool, "%d", words[0]);

		if (words[1] == 2)
			run = vs_text(pool, "%s, %" PRId64, run, last);
		else if (words[1] > 2 && words[2] == 1)
			run = vs_text(pool, "%s-%" PRId64, run, last);
		else if (words[1] > 2)
			run = vs_text(pool, "%s to %" PRId64 " in steps of %d", run, last,
				      words[2]);
		text = vs_join(pool, text, ", ", run);
	}
	if (!text)
		return NULL;
	return vs_text(pool, "rank%s %s%s", length == RUN_WORDS && words[-2] == 1 ? "" : "s", text,
		       length / RUN_WORDS > MAX_RUNS ? " and more" : "");
}

static struct vs_description describe_comm(struct vs_pool *pool, const struct vs_process *process,
					   const struct vs_ev_mpi_comm *made)
{
	const struct vs_comm *comm = vs_comm_numbered(process, made->comm);
	const char *text = comm ? vs_comm_name(pool, comm) : NULL;

	text = vs_join(pool, text, ", of ", runs_text(pool, made->members, made->members_len));
	text = vs_join(pool, text, ", facing ", runs_text(pool, made->remote, made->remote_len));
	if (made->in_parent)
		text = vs_join(pool, text, ", ", "as its parent numbers them");
	else if (made->foreign)
		text = vs_join(pool, text, ", ", "with members that may be outside this world");
	return (struct vs_description){ vs_comm_noun(vs_mpi_subject(vs_mpi_info(made->function))),
					vs_join(pool, text, "; ",
						vs_text(pool, "this is its rank %d", made->rank)) };
}

static const char *type_text(struct vs_pool *pool, const struct vs_process *process,
			     const struct vs_ev_mpi_type *type)
{
	struct vs_data data = vs_data_of(process, type->type, 0, 1);
	const char *basic = data.type ? vs_basic_type(&data) : NULL;
	const char *text = type->basic ? basic : vs_join(pool, "derived", " from ", basic);

	vs_data_put(&data);
	text = vs_join(pool, text, ", ", vs_counted(pool, type->size, "byte"));
	return type->extent == type->size
		       ? text
		       : vs_text(pool, "%s, with an extent of %" PRId64, text, type->extent);
}

/* For an operation that the model does not hold. */
static const char *unfollowed(struct vs_pool *pool, const struct vs_event *event)
{
	return vs_join(pool, vs_phrase(pool, event, "{count:element}"), ", ",
		       "not followed any further");
}

static const char *mpi_done(struct vs_pool *pool, const struct vs_job *job,
			    const struct vs_event *event, const struct vs_ev_mpi_done *done)
{
	const struct vs_op *op = vs_joined_op(job);
	const char *text;

	if (!op)
		return vs_phrase(pool, event,
				 "an operation whose start is not in the trace|"
				 "{cancelled?}cancelled|{error}");
	text = vs_text(pool, "%s of %.6f s", vs_call_name(pool, &op->at),
		       (double)op->at.time / 1e9);
	if (done->cancelled)
		return vs_join(pool, text, ", ", "cancelled");
	if (op->kind == VS_RECEIVE || op->kind == VS_PROBE)
		text = vs_text(pool, "%s: %s, %s", text,
			       done->bytes < 0 ? "size unknown"
					       : vs_counted(pool, done->bytes, "byte"),
			       vs_tag_name(pool, done->tag));
	text = vs_join(pool, text, ", ", vs_sender_text(pool, job));
	return vs_join(pool, text, ", ", done->error ? vs_mpi_error_name(done->error) : NULL);
}

struct vs_description vs_mpi_describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event)
{
	const char *call = vs_mpi_function_name(job->joined.at.function);
	const struct vs_process *process = job->joined.at.process;
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_mpi_enter:
		return (struct vs_description){ call, NULL };
	case VS_EV_mpi_send:
	case VS_EV_mpi_recv:
	case VS_EV_mpi_collective:
		return (struct vs_description){ call,
						vs_joined_op(job)
							? vs_op_details(pool, vs_joined_op(job))
							: unfollowed(pool, event) };
	case VS_EV_mpi_access:
		return (struct vs_description){
			call, vs_joined_access(job, event)
				      ? vs_rma_details(pool, vs_joined_access(job, event))
				      : unfollowed(pool, event)
		};
	case VS_EV_mpi_epoch:
		return (struct vs_description){ call,
						vs_epoch_details(pool, process, &as->mpi_epoch) };
	case VS_EV_mpi_io:
		return (struct vs_description){ call, vs_io_details(pool, process, &as->mpi_io) };
	case VS_EV_mpi_wait:
		return (struct vs_description){ call, vs_counted(pool,
								 (int64_t)as->mpi_wait.ops_len +
									 as->mpi_wait.kept +
									 as->mpi_wait.unknown,
								 "operation") };
	case VS_EV_mpi_done:
		return (struct vs_description){ "done", mpi_done(pool, job, event, &as->mpi_done) };
	case VS_EV_mpi_exit:
		call = vs_call_name(pool, &job->joined.at);
		if (as->mpi_exit.error)
			call = vs_join(pool, call, " with ", vs_mpi_error_name(as->mpi_exit.error));
		return (struct vs_description){
			"return", vs_text(pool, "from %s%s", call,
					  as->mpi_exit.empty ? ", which found nothing" : "")
		};
	case VS_EV_mpi_arguments:
	case VS_EV_last_call:
		return vs_describe_arguments(pool, event);
	case VS_EV_mpi_comm:
		return describe_comm(pool, process, &as->mpi_comm);
	case VS_EV_mpi_type:
		return (struct vs_description){ "datatype",
						type_text(pool, process, &as->mpi_type) };
	case VS_EV_mpi_attach:
		return vs_word(
			pool, event,
			as->mpi_attach.size == VS_NO_SIZE
				? (struct vs_wording){ "detached", "the memory at {base!}" }
				: (struct vs_wording){ "attached", "{size!} bytes at {base!}" });
	case VS_EV_mpi_lock_held:
		return (struct vs_description){
			"still held",
			vs_lock_text(pool, vs_comm_numbered(process, as->mpi_lock_held.comm),
				     as->mpi_lock_held.target, as->mpi_lock_held.exclusive)
		};
	case VS_EV_protocol:
		return vs_describe_step(pool, &as->protocol);
	case VS_EV_rma:
		return vs_describe_rma(pool, &as->rma);
	case VS_EV_peer_link:
		return vs_describe_link(pool, &as->peer_link);
	case VS_EV_cache:
		return vs_describe_cache(pool, &as->cache);
	default:
		return vs_word(pool, event, wordings[event->id]);
	}
}
