/* The events of mlx5, and the device's codes, in words. */
#include "replay/layers/mlx5/mlx5.h"
#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

#define SYNDROME(code, status, words) [code] = { IBV_WC_##status, "syndrome " #code " (" words ")" }

struct vs_syndrome vs_syndrome_of(uint32_t syndrome)
{
	static const struct vs_syndrome known[] = {
		SYNDROME(0x01, LOC_LEN_ERR, "local length error"),
		SYNDROME(0x02, LOC_QP_OP_ERR, "local QP operation error"),
		SYNDROME(0x04, LOC_PROT_ERR, "local protection error"),
		SYNDROME(0x05, WR_FLUSH_ERR, "flushed"),
		SYNDROME(0x06, MW_BIND_ERR, "memory window not bound"),
		SYNDROME(0x10, BAD_RESP_ERR, "bad response"),
		SYNDROME(0x11, LOC_ACCESS_ERR, "local access error"),
		SYNDROME(0x12, REM_INV_REQ_ERR, "invalid request"),
		SYNDROME(0x13, REM_ACCESS_ERR, "remote access error"),
		SYNDROME(0x14, REM_OP_ERR, "remote operation error"),
		SYNDROME(0x15, RETRY_EXC_ERR, "transport retry count exceeded"),
		SYNDROME(0x16, RNR_RETRY_EXC_ERR, "RNR retry count exceeded"),
		SYNDROME(0x22, REM_ABORT_ERR, "the peer aborted"),
	};

	if (syndrome < VS_COUNT(known) && known[syndrome].words)
		return known[syndrome];
	return (struct vs_syndrome){ IBV_WC_GENERAL_ERR, "an unknown syndrome" };
}

static const char *status_text(uint32_t status)
{
	static const char *const known[] = {
		[0x01] = "internal error",    [0x02] = "bad operation",
		[0x03] = "bad parameter",     [0x04] = "bad system state",
		[0x05] = "bad resource",      [0x06] = "resource busy",
		[0x08] = "limit exceeded",    [0x09] = "bad resource state",
		[0x0a] = "bad index",	      [0x0f] = "no resources",
		[0x10] = "bad QP state",      [0x50] = "bad input length",
		[0x51] = "bad output length",
	};

	return status < VS_COUNT(known) ? known[status] : NULL;
}

static const char *error_text(struct vs_pool *pool, const struct vs_ev_mlx5_error *error)
{
	struct vs_syndrome syndrome = vs_syndrome_of(error->syndrome);

	return vs_text(pool, "%s, %s, for %s %u", vs_wc_status_name(syndrome.status),
		       syndrome.words, error->of_receive ? "receive" : "WQE", error->index);
}

static const struct vs_wording wordings[VS_EVENT_IDS] = {
	[VS_EV_mlx5_direct] = { "direct rings", "room for {entries}" },
	[VS_EV_mlx5_dct] = { "DCT", "DCT {dct}|number {dctn}" },
	[VS_EV_mlx5_refusal] = { "firmware", "command {opcode} refused|*" },
	[VS_EV_mlx5_queue] = { "rings read",
			       "at {at!}|send doorbell {send_doorbell}|receive doorbell "
			       "{receive_doorbell}|{sent} sent|{received} received|"
			       "{flushed} flushed|{unreadable?}unreadable" },
	[VS_EV_mlx5_wqe] = { VS_SEND_RING, "WQE {index!}|{opcode!}|{bytes:byte}|from {addr}|"
					   "lkey {lkey}|remote_addr {remote_addr}|rkey {rkey}|"
					   "{awaited?}awaited" },
	[VS_EV_mlx5_error] = { "error CQE", "vendor_err {vendor_err}|hardware_err {hardware_err}" },
	[VS_EV_mlx5_state] = { "qp_state", "is in {state!}|next send PSN {next_send_psn}|"
					   "next receive PSN {next_receive_psn}" },
};

struct vs_description vs_mlx5_describe(struct vs_pool *pool, const struct vs_job *job,
				       const struct vs_event *event)
{
	struct vs_description what = vs_word(pool, event, wordings[event->id]);
	const char *text = vs_object_name(
		pool, job->joined.at.process,
		event->id == VS_EV_mlx5_direct ? event->as.mlx5_direct.object : job->joined.object);

	if (event->id == VS_EV_mlx5_refusal)
		text = status_text(event->as.mlx5_refusal.status);
	if (event->id == VS_EV_mlx5_error)
		text = vs_join(pool, text, ", ", error_text(pool, &event->as.mlx5_error));
	what.text = vs_join(pool, text, ", ", what.text);
	return what;
}
