/* A rank's state at one moment, for `replay --at`. */
#include "inspect/timeline/timeline.h"

#include "inspect/output.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/names.h"
#include "replay/model/waits.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#define MAX_LINES 10

struct activity {
	const char *state, *text;
	struct vs_mark at; /* `process` is NULL if there is no place to name */
	int64_t since;
};

static struct activity activity_of(struct vs_pool *pool, const struct vs_process *process,
				   int64_t time)
{
	const struct vs_thread *thread = vs_main_thread(process);
	struct activity now = { .state = "running",
				.text = "running",
				.since = process->latest.time };
	struct vs_waits waits = { 0 };

	if (process->latest.time > time)
		return (struct activity){ .state = "not-started", .text = "not started" };
	if (process->ending.time <= time)
		return (struct activity){ "ended", "ended", .since = process->ending.time };
	vs_find_waits(&waits, process, time);
	if (waits.all.len) {
		now = (struct activity){ "waiting", NULL, waits.all.at[0].at,
					 waits.all.at[0].at.time };
		VS_EACH(wait, waits.all)
			now.text = vs_join(pool, now.text, "; ", vs_wait_text(pool, wait));
	} else if (thread && thread->last_call.process) {
		now.text = vs_text(pool, "outside MPI, after %s",
				   vs_call_name(pool, &thread->last_call));
		now.at = thread->last_call;
		now.since = thread->returned;
	}
	free(waits.all.at);
	return now;
}

static const char *op_text(struct vs_pool *pool, const struct vs_op *op)
{
	return vs_text(pool, "%s %s", vs_mpi_function_name(op->at.function),
		       vs_op_details(pool, op));
}

static const struct vs_connection *peer_of(const struct vs_qp *qp)
{
	return qp->connection ? qp->connection->peer : NULL;
}

/* Or 0. On iWARP only the model knows it. */
static uint32_t dest_qpn(const struct vs_qp *qp)
{
	return peer_of(qp) ? peer_of(qp)->qp->qpn : qp->connection ? qp->connection->dest_qpn : 0;
}

static void print_qp(struct vs_pool *pool, const struct vs_qp *qp)
{
	const struct vs_connection *peer = peer_of(qp);
	const char *to = dest_qpn(qp) ? vs_text(pool, ", to QP 0x%x", dest_qpn(qp)) : "";

	if (peer)
		to = vs_text(pool, "%s of %s", to, vs_process_name(pool, peer->rtr.process));
	vs_print_line(
		"    QP 0x%x %s %s%s: %s not known to be complete, %s", qp->qpn,
		vs_qp_type_name(qp->type), vs_qp_state_name(qp->state), to,
		vs_counted(pool, (int64_t)qp->sends.open.count, "send"),
		qp->srq ? "receives on an SRQ"
			: vs_text(pool, "%s posted",
				  vs_counted(pool, (int64_t)qp->receives.open.count, "receive")));
}

static void print_rest(size_t count, const char *what)
{
	if (count > MAX_LINES)
		vs_print_line("    and %zu more %s; --json lists them all", count - MAX_LINES,
			      what);
}

void vs_print_state(const struct vs_process *process, int64_t time)
{
	struct vs_pool pool = { 0 };
	struct activity now = activity_of(&pool, process, time);
	const char *text = now.text;
	size_t count = 0;

	if (now.since)
		text = vs_text(&pool, "%s, since %.6f s", text, (double)now.since / 1e9);
	vs_print_line("%-8s  %s  %s", vs_process_name(&pool, process), process->host,
		      vs_join(&pool, text, "  ", now.at.process ? vs_site_of(&now.at).line : NULL));
	VS_EACH_VALUE(struct vs_op, op, process->mpi->ops)
		if (!op->done && count++ < MAX_LINES)
			vs_print_line("    open: %s", vs_join(&pool, op_text(&pool, op), "  ",
							      vs_site_of(&op->at).line));
	print_rest(count, "operations");
	count = 0;
	VS_EACH_VALUE(struct vs_qp, qp, process->verbs->qps)
		if (qp->destroyed == VS_NEVER && count++ < MAX_LINES)
			print_qp(&pool, qp);
	print_rest(count, "QPs");
	vs_pool_clear(&pool);
}

static json_t *qp_json(const struct vs_qp *qp)
{
	const struct vs_connection *peer = peer_of(qp);

	return json_pack("{s:I, s:s, s:s, s:o, s:o, s:I, s:I}", "qpn", (json_int_t)qp->qpn, "type",
			 vs_qp_type_name(qp->type), "state", vs_qp_state_name(qp->state),
			 "dest_qpn", dest_qpn(qp) ? json_integer(dest_qpn(qp)) : json_null(),
			 "peer_rank", peer ? vs_json_rank(peer->rtr.process) : json_null(), "sends",
			 (json_int_t)qp->sends.open.count, "receives",
			 (json_int_t)qp->receives.open.count);
}

json_t *vs_state_json(const struct vs_process *process, int64_t time)
{
	struct vs_pool pool = { 0 };
	struct activity now = activity_of(&pool, process, time);
	json_t *ops = json_array(), *qps = json_array(), *state;

	VS_EACH_VALUE(struct vs_op, op, process->mpi->ops)
		if (!op->done)
			json_array_append_new(ops,
					      json_pack("{s:I, s:o, s:o}", "time_ns",
							(json_int_t)op->at.time, "text",
							vs_json_text(op_text(&pool, op)), "site",
							vs_json_text(vs_site_of(&op->at).line)));
	VS_EACH_VALUE(struct vs_qp, qp, process->verbs->qps)
		if (qp->destroyed == VS_NEVER)
			json_array_append_new(qps, qp_json(qp));
	state = json_pack("{s:o, s:o, s:s, s:I, s:o, s:o, s:o, s:o}", "rank", vs_json_rank(process),
			  "host", vs_json_text(process->host), "state", now.state, "since_ns",
			  (json_int_t)now.since, "text", vs_json_text(now.text), "site",
			  vs_json_text(now.at.process ? vs_site_of(&now.at).line : NULL),
			  "operations", ops, "qps", qps);
	vs_pool_clear(&pool);
	return state;
}
