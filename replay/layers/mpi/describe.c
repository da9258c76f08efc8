/* The events of MPI in words. */
#include "replay/layers/mpi/arguments.h"
#include "replay/layers/mpi/files.h"
#include "replay/layers/mpi/layer.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/mpi/protocol.h"
#include "tracepoints/schema.h"

static const char *mpi_done(struct vs_pool *pool, const struct vs_job *job,
			    const struct vs_event *event, const struct vs_ev_mpi_done *done)
{
	const struct vs_op *op = vs_joined_op(job);
	const char *text;

	if (!op)
		return vs_list_fields(pool, event, "");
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
							: vs_list_fields(pool, event, "") };
	case VS_EV_mpi_access:
		return (struct vs_description){
			call, vs_joined_access(job, event)
				      ? vs_rma_details(pool, vs_joined_access(job, event))
				      : vs_list_fields(pool, event, "")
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
	case VS_EV_mpi_polling:
		return (struct vs_description){ "still polling",
						vs_list_fields(pool, event, " since_ns ") };
	case VS_EV_protocol:
		return vs_describe_step(pool, &as->protocol);
	case VS_EV_peer_link:
		return vs_describe_link(pool, &as->peer_link);
	case VS_EV_cache:
		return vs_describe_cache(pool, &as->cache);
	default:
		return (struct vs_description){ 0 };
	}
}
