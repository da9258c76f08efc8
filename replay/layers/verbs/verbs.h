/*
 * The model of verbs. A process owns its objects. QPs, their connections, CQs and SRQs are
 * kept after they have been destroyed, so pointers to them stay good for as long as the job.
 */
#ifndef VS_REPLAY_LAYERS_VERBS_VERBS_H
#define VS_REPLAY_LAYERS_VERBS_VERBS_H

#include "replay/layers/list.h"
#include "replay/layers/verbs/addresses.h"
#include "replay/layers/verbs/cqs.h"
#include "replay/layers/verbs/devices.h"
#include "replay/layers/verbs/objects.h"
#include "replay/layers/verbs/qps.h"
#include "replay/layers/verbs/refusals.h"
#include "replay/layers/verbs/regions.h"

#define VS_UNTRACED_PEER \
	"connected to a process that is not in the trace; record both ends, with 'verbscope " \
	"record' " \
	"around both or inside the launcher"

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
	struct vs_map devices, cqs, qps, srqs, addresses, unacked;
	struct vs_map objects; /* all that live */
	struct vs_map qps_by_qpn, refusals;
	struct vs_memory memory;
	struct vs_buffers buffers;
	uint64_t posts, completions, flushes, last_wqe_events;
	bool has_sent_directly;	       /* a ring has shown sends that `posts` does not count */
	struct vs_trouble first_error; /* an error completion or a fatal asynchronous event */
	struct vs_trouble
		last_failure; /* also a lesser one, unless something has succeeded since */
	struct vs_mark last_completion; /* that succeeded */
};

struct vs_verbs_job {
	struct vs_address_book addresses;
	VS_ARRAY(struct vs_connection *) connections;
};

static inline struct vs_verbs_job *vs_verbs_job(const struct vs_job *job)
{
	return job->layers[VS_LAYER_verbs];
}

static inline struct vs_verbs_process *vs_verbs(const struct vs_process *process)
{
	return process->layers[VS_LAYER_verbs];
}

/* The QP that the latest event was about, or NULL. */
static inline struct vs_qp *vs_joined_qp(const struct vs_job *job)
{
	return vs_map_get(&vs_verbs(job->joined.at.process)->qps, VS_KEY(job->joined.object));
}

/* The `kind` of a wait, and its `object`. */
enum vs_verbs_wait {
	VS_POLLS_CQ,	    /* a struct vs_cq */
	VS_AWAITS_CQ_EVENT, /* none */
	VS_RETRIES,	    /* a struct vs_refusal */
	VS_AWAITS_RETURN,   /* none */
};

static inline bool vs_is_wait(const struct vs_wait *wait, enum vs_verbs_wait kind)
{
	return wait->layer == &vs_verbs_layer && wait->kind == kind;
}

/* Of a wait for a CQ's event; 0 if it may be any. */
uint32_t vs_awaited_channel(const struct vs_wait *wait);
/* Whether a completion on this CQ would end the wait. */
bool vs_watches(const struct vs_wait *wait, const struct vs_cq *cq);

/* For the rest of the layer, and for those of the connection manager and mlx5. */
/* The program has got the rings of this QP, CQ or SRQ. */
void vs_drive_directly(struct vs_process *process, uint32_t object);
/* Names a blind spot of these ranks, if there are any, and clears the set. */
void vs_cover_ranks(struct vs_coverage *coverage, struct vs_processes *ranks, const char *what);
VS_PRINTF(4)
void vs_note_failure(const struct vs_mark *at, const char *call, uint32_t qp, const char *format,
		     ...);
/* The last failure was an error completion or a fatal event. */
void vs_note_error(struct vs_process *process);
/* CQ events go by their CQ's number with `is_async` false. */
#define VS_UNACKED_KEY(object, is_async) VS_KEY(object, is_async)
void vs_owe_ack(const struct vs_mark *at, struct vs_key key, const char *name);
void vs_pay_acks(struct vs_verbs_process *verbs, struct vs_key key, uint64_t count);

/* NULL if it is not known. */
static inline const struct vs_device *vs_device_of_pd(const struct vs_process *process, uint32_t id)
{
	const struct vs_pd *pd = vs_map_get(&vs_verbs(process)->memory.pds, VS_KEY(id));

	return pd ? pd->device : NULL;
}

/* `break` leaves only the present device. */
#define VS_EACH_PORT(port, process) \
	VS_EACH_VALUE(struct vs_device, port##_device, vs_verbs(process)->devices) \
		VS_EACH_VALUE(struct vs_port, port, port##_device->ports)
#define VS_EACH_QP(qp, process) VS_EACH_VALUE(struct vs_qp, qp, vs_verbs(process)->qps)

#endif
