#include "replay/model/describe.h"

#include "replay/layers/mpi/protocol.h"
#include "replay/model/names.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#define MAX_ELEMENTS 12

struct context {
	struct vs_pool *pool;
	const struct vs_joined *joined;
	const struct vs_event *event;
	const struct vs_qp *qp; /* or NULL */
};

const char *vs_qp_name(struct vs_pool *pool, const struct vs_qp *qp)
{
	return vs_text(pool, "QP 0x%x of %s", qp->qpn, vs_process_name(pool, qp->created.process));
}

const char *vs_address_text(struct vs_pool *pool, const struct vs_address *address)
{
	return vs_join(pool,
		       address->dlid || !address->is_global ? vs_text(pool, "LID %u", address->dlid)
							    : NULL,
		       ", ", address->is_global ? vs_text(pool, "GID %s", address->dgid) : NULL);
}

const char *vs_send_text(struct vs_pool *pool, const struct vs_qp *qp, const struct vs_wqe *send)
{
	return vs_text(pool, "%s, %s on QP 0x%x%s", vs_wr_opcode_name(send->opcode),
		       vs_counted(pool, (int64_t)send->bytes, "byte"), qp ? qp->qpn : 0,
		       send->signaled ? "" : ", unsignaled");
}

static const char *number_text(struct vs_pool *pool, const struct vs_field *field, int64_t value)
{
	if (field->label)
		return field->label((unsigned)value);
	if (!strcmp(field->name, "error"))
		return strerrorname_np((int)value) ?: vs_text(pool, "%" PRId64, value);
	if (field->is_hex)
		return vs_text(pool, "0x%" PRIx64, (uint64_t)value);
	return field->is_signed ? vs_text(pool, "%" PRId64, value)
				: vs_text(pool, "%" PRIu64, (uint64_t)value);
}

/* NULL for a field that is zero or empty. */
static const char *field_text(struct vs_pool *pool, const struct vs_field *field, const char *base)
{
	const char *where = base + field->offset, *list = NULL;
	size_t length;

	if (field->shape == VS_FIELD_STRING)
		return **(const char *const *)where ? *(const char *const *)where : NULL;
	if (field->shape == VS_FIELD_INTEGER)
		return vs_field_load(field, where) || field->label || !strcmp(field->name, "rank")
			       ? number_text(pool, field, vs_field_load(field, where))
			       : NULL;
	length = *(const uint16_t *)(base + field->length_offset);
	for (size_t i = 0; i < length && i < MAX_ELEMENTS; i++)
		list = vs_join(pool, list, " ",
			       number_text(pool, field,
					   vs_field_load(field, *(const char *const *)where +
									i * field->size)));
	return list ? vs_text(pool, "[%s%s]", list, length > MAX_ELEMENTS ? " ..." : "") : NULL;
}

/* All fields but those in `skip`, which has a space on either side of each name. */
static const char *fields(const struct context *c, const char *skip)
{
	const char *text = NULL;

	for (const struct vs_field *field = vs_event_fields(c->event->id); field->name; field++) {
		const char *word = vs_text(c->pool, " %s ", field->name), *value;

		if (field->offset < sizeof(struct vs_head) || strstr(skip, word) ||
		    strstr(" site function verb ", word))
			continue;
		value = field_text(c->pool, field, (const char *)&c->event->as);
		if (value)
			text = vs_join(c->pool, text, ", ",
				       vs_text(c->pool, "%s%s", word + 1, value));
	}
	return text;
}

static const char *qp_and(const struct context *c, const char *text)
{
	return vs_join(c->pool, c->qp ? vs_text(c->pool, "QP 0x%x", c->qp->qpn) : NULL, ", ", text);
}

static const char *sender(const struct context *c)
{
	const struct vs_mark *send = &c->joined->send;

	if (!send->process)
		return NULL;
	return vs_text(c->pool, "sent by %s at %.6f s", vs_process_name(c->pool, send->process),
		       (double)send->time / 1e9);
}

static int64_t total(const uint32_t *lengths, size_t count)
{
	int64_t bytes = 0;

	while (count--)
		bytes += lengths[count];
	return bytes;
}

static const char *post_send(const struct context *c, const struct vs_ev_post_send *post)
{
	struct vs_wqe send = {
		.opcode = post->opcode,
		.bytes = (uint64_t)total(post->sge_length, post->sge_length_len),
		.signaled = post->flags & IBV_SEND_SIGNALED || (c->qp && c->qp->signals_all),
	};

	return vs_join(c->pool,
		       vs_text(c->pool, "%s%s", vs_send_text(c->pool, c->qp, &send),
			       post->flags & IBV_SEND_INLINE ? ", inline" : ""),
		       ", ", fields(c, " qp opcode flags sge_addr sge_length sge_lkey "));
}

static const char *completion(const struct context *c, const struct vs_ev_completion *wc)
{
	const struct vs_mark *post = &c->joined->post;
	const char *text =
		wc->status ? vs_wc_status_name(wc->status) : vs_wc_opcode_name(wc->opcode);

	if (!wc->status && wc->opcode & IBV_WC_RECV && wc->byte_len != VS_NOT_REPORTED)
		text = vs_join(c->pool, text, ", ", vs_counted(c->pool, wc->byte_len, "byte"));
	text = vs_text(c->pool, "%s on QP 0x%x, wr_id 0x%" PRIx64, text,
		       c->qp ? c->qp->qpn : wc->qpn, wc->wr_id);
	if (post->process)
		text = vs_text(c->pool, "%s, posted at %.6f s", text, (double)post->time / 1e9);
	return vs_join(c->pool, text, ", ", sender(c));
}

static const char *mpi_done(const struct context *c, const struct vs_ev_mpi_done *done)
{
	const struct vs_op *op = c->joined->op;
	const char *text;

	if (!op)
		return fields(c, "");
	text = vs_text(c->pool, "%s of %.6f s", vs_call_name(c->pool, &op->at),
		       (double)op->at.time / 1e9);
	if (done->cancelled)
		return vs_join(c->pool, text, ", ", "cancelled");
	if (op->kind == VS_RECEIVE || op->kind == VS_PROBE)
		text = vs_text(c->pool, "%s: %s, %s", text,
			       vs_counted(c->pool, done->bytes, "byte"),
			       vs_tag_name(c->pool, done->tag));
	text = vs_join(c->pool, text, ", ", sender(c));
	return vs_join(c->pool, text, ", ", done->error ? vs_mpi_error_name(done->error) : NULL);
}

static const char *process_end(const struct context *c, const struct vs_ev_process_end *end)
{
	const char *how = "ended";

	if (end->status >= 0 && WIFSIGNALED(end->status))
		how = vs_text(c->pool, "ended by %s",
			      vs_signal_name(c->pool, WTERMSIG(end->status)));
	else if (end->status >= 0)
		how = vs_text(c->pool, "exited with status %d", WEXITSTATUS(end->status));
	return vs_text(c->pool, "pid %u %s", end->pid, how);
}

static struct vs_description describe_mpi(const struct context *c)
{
	const char *call = vs_mpi_function_name(c->joined->at.function);
	const union vs_payload *as = &c->event->as;

	switch (c->event->id) {
	case VS_EV_mpi_enter:
		return (struct vs_description){ call, NULL };
	case VS_EV_mpi_send:
	case VS_EV_mpi_recv:
	case VS_EV_mpi_collective:
		return (struct vs_description){
			call, c->joined->op ? vs_op_details(c->pool, c->joined->op) : fields(c, "")
		};
	case VS_EV_mpi_wait:
		return (struct vs_description){ call, vs_counted(c->pool,
								 (int64_t)as->mpi_wait.ops_len +
									 as->mpi_wait.kept +
									 as->mpi_wait.unknown,
								 "operation") };
	case VS_EV_mpi_done:
		return (struct vs_description){ "done", mpi_done(c, &as->mpi_done) };
	case VS_EV_mpi_exit:
		call = vs_call_name(c->pool, &c->joined->at);
		if (as->mpi_exit.error)
			call = vs_join(c->pool, call, " with ",
				       vs_mpi_error_name(as->mpi_exit.error));
		return (struct vs_description){
			"return", vs_text(c->pool, "from %s%s", call,
					  as->mpi_exit.empty ? ", which found nothing" : "")
		};
	case VS_EV_mpi_polling:
		return (struct vs_description){ "still polling", fields(c, " since_ns ") };
	case VS_EV_protocol:
		return vs_describe_step(c->pool, &as->protocol);
	case VS_EV_peer_link:
		return vs_describe_link(c->pool, &as->peer_link);
	case VS_EV_cache:
		return vs_describe_cache(c->pool, &as->cache);
	case VS_EV_process_end:
		return (struct vs_description){ "process_end", process_end(c, &as->process_end) };
	case VS_EV_process_exit:
		return (struct vs_description){
			vs_ending_name(as->process_exit.how),
			vs_join(c->pool, vs_text(c->pool, "code %d", as->process_exit.code), ", ",
				as->process_exit.mpi_error
					? vs_mpi_error_name(as->process_exit.mpi_error)
					: NULL)
		};
	default:
		return (struct vs_description){ vs_event_name(c->event->id),
						fields(c, " frames ") };
	}
}

static const char *qp_modify(const struct context *c, const struct vs_ev_qp_modify *modify)
{
	const char *text = vs_text(c->pool, "QP 0x%x", c->qp ? c->qp->qpn : 0);

	if (modify->mask & IBV_QP_STATE)
		text = vs_join(c->pool, text, " -> ", vs_qp_state_name(modify->state));
	return vs_join(c->pool, text, ", ", fields(c, " qp mask state cur_state "));
}

static const char *cm_call(const struct context *c, const struct vs_ev_cm_call *call)
{
	return vs_join(c->pool, call->returned ? NULL : "called", ", ", fields(c, " returned "));
}

static struct vs_description describe_verbs(const struct context *c)
{
	static const char *const plain[VS_EVENT_IDS] = {
		[VS_EV_device_open] = "ibv_open_device",
		[VS_EV_pd_alloc] = "ibv_alloc_pd",
		[VS_EV_mw_alloc] = "ibv_alloc_mw",
		[VS_EV_channel_create] = "ibv_create_comp_channel",
		[VS_EV_cq_create] = "ibv_create_cq",
		[VS_EV_cq_resize] = "ibv_resize_cq",
		[VS_EV_srq_create] = "ibv_create_srq",
		[VS_EV_srq_modify] = "ibv_modify_srq",
		[VS_EV_qp_create] = "ibv_create_qp",
		[VS_EV_qp_state] = "qp_state",
		[VS_EV_ah_create] = "ibv_create_ah",
		[VS_EV_async_event] = "async event",
		[VS_EV_async_ack] = "ibv_ack_async_event",
		[VS_EV_cm_event] = "CM event",
		[VS_EV_cq_polling] = "still polling",
		[VS_EV_cq_arm] = "ibv_req_notify_cq",
		[VS_EV_cq_event] = "CQ event",
		[VS_EV_cq_ack] = "ibv_ack_cq_events",
	};
	const union vs_payload *as = &c->event->as;
	const char *call = plain[c->event->id];

	switch (c->event->id) {
	case VS_EV_post_send:
		return (struct vs_description){ "ibv_post_send", post_send(c, &as->post_send) };
	case VS_EV_post_recv:
		return (struct vs_description){
			c->qp ? "ibv_post_recv" : "ibv_post_srq_recv",
			vs_text(c->pool, "%s on %s, wr_id 0x%" PRIx64,
				vs_counted(c->pool,
					   total(as->post_recv.sge_length,
						 as->post_recv.sge_length_len),
					   "byte"),
				qp_and(c, NULL) ?: vs_text(c->pool, "SRQ %u", as->post_recv.queue),
				as->post_recv.wr_id)
		};
	case VS_EV_completion:
		return (struct vs_description){ "completion", completion(c, &as->completion) };
	case VS_EV_qp_modify:
		return (struct vs_description){ "ibv_modify_qp", qp_modify(c, &as->qp_modify) };
	case VS_EV_cm_call:
		return (struct vs_description){ vs_cm_function_name(as->cm_call.function),
						cm_call(c, &as->cm_call) };
	case VS_EV_verb_wait:
		return (struct vs_description){ vs_verb_name(as->verb_wait.verb),
						qp_and(c, "called") };
	case VS_EV_mr_reg:
		call = vs_verb_name(as->mr_reg.verb);
		break;
	case VS_EV_destroy:
		call = vs_verb_name(as->destroy.verb);
		break;
	case VS_EV_verb_call:
		call = vs_verb_name(as->verb_call.verb);
		break;
	case VS_EV_post_failed:
		call = vs_verb_name(as->post_failed.verb);
		break;
	default:
		break;
	}
	if (!call)
		return describe_mpi(c);
	return (struct vs_description){ call, qp_and(c, fields(c, c->qp ? " qp qpn object queue "
									: " since_ns ")) };
}

struct vs_description vs_describe(struct vs_pool *pool, const struct vs_job *job,
				  const struct vs_event *event)
{
	const struct vs_joined *joined = &job->joined;
	struct context c = { pool, joined, event,
			     vs_map_get(&joined->at.process->verbs->qps, VS_KEY(joined->qp)) };
	struct vs_description description = { "unknown", "an event of a later release" };

	if (event->id < VS_EVENT_IDS)
		description = describe_verbs(&c);
	description.text = description.text ?: "";
	return description;
}
