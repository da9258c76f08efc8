/*
 * The verbs half of the model. A process owns its objects. QPs, their connections, CQs and SRQs are
 * kept after they have been destroyed, so pointers to them stay good for as long as the job.
 */
#ifndef VS_REPLAY_LAYERS_VERBS_VERBS_H
#define VS_REPLAY_LAYERS_VERBS_VERBS_H

#include "replay/layers/cm/cm.h"
#include "replay/layers/verbs/cqs.h"
#include "replay/layers/verbs/devices.h"
#include "replay/layers/verbs/qps.h"
#include "replay/layers/verbs/refusals.h"
#include "replay/layers/verbs/regions.h"

/* Something that verbs reported after the call that caused it had returned. */
struct vs_trouble {
	struct vs_mark at;
	const char *call;
	char text[120];
	uint32_t qp;
};

/* Events that were fetched and not yet acknowledged. */
struct vs_unacked {
	uint64_t count;
	struct vs_mark latest;
	const char *name; /* of that event */
};

struct vs_verbs_process {
	/* By the trace's object numbers. */
	struct vs_map devices, cqs, qps, srqs, addresses, cm_ids, unacked;
	struct vs_map qps_by_qpn, refusals;
	struct vs_memory memory;
	uint64_t posts, completions, flushes, last_wqe_events;
	struct vs_trouble first_error; /* an error completion or a fatal asynchronous event */
	struct vs_trouble
		last_failure; /* also a lesser one, unless something has succeeded since */
	struct vs_mark last_completion; /* that succeeded */
};

struct vs_verbs_job {
	struct vs_map by_qpn;
	VS_ARRAY(struct vs_connection *) connections;
	struct vs_cm cm;
};

/* For the rest of replay/. */
void vs_verbs_apply(struct vs_thread *thread, const struct vs_event *event,
		    const struct vs_mark *at);
void vs_verbs_note_gap(struct vs_process *process);
void vs_verbs_finish(struct vs_job *job);
void vs_verbs_process_free(struct vs_verbs_process *verbs);
void vs_verbs_job_free(struct vs_verbs_job *verbs);

VS_PRINTF(4)
void vs_note_failure(const struct vs_mark *at, const char *call, uint32_t qp, const char *format,
		     ...);
/* CQ events go by their CQ's number with `is_async` false. */
#define VS_UNACKED_KEY(object, is_async) VS_KEY(object, is_async)
void vs_owe_ack(const struct vs_mark *at, struct vs_key key, const char *name);
void vs_pay_acks(struct vs_verbs_process *verbs, struct vs_key key, uint64_t count);

#endif
