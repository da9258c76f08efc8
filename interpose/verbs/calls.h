/* What the hooks of verbs share: errors, sites, waits, destruction, and the patching of tables. */
#ifndef VS_INTERPOSE_VERBS_CALLS_H
#define VS_INTERPOSE_VERBS_CALLS_H

#include "interpose/mpi/call.h"
#include "interpose/resolve.h"
#include "interpose/sites.h"
#include "interpose/verbs/objects.h"

#include <netinet/in.h>

/* The errno value of the real call that has just returned, whatever its convention. */
int vs_code_error(int result);
int vs_object_error(const void *made);

/* For vs_site_at(): none within an MPI call, which already has the user's line. */
static inline const void *vs_traffic_frame(const void *frame)
{
	return vs_self.call || vs_self.announce ? NULL : frame;
}

/* A post or a poll: cheap, and with enough callers to get out of inline wrappers and helpers. */
#define vs_traffic_site(caller) vs_site_at(caller, vs_traffic_frame(VS_FRAME))

/*
 * The usual post or completion is single, has a short form, and comes from a known site. Its hook
 * calls no function before the provider's. This enters for that, and returns the site; or it
 * returns 0 and the hook takes the general way. vs_set_busy() leaves.
 */
VS_INLINE uint32_t vs_enter_usual(const void *caller, const void *frame)
{
	uint32_t site = 0;

	if (!vs_recording() || VS_UNLIKELY(vs_self.announce))
		return 0;
	vs_set_busy(true);
	if (vs_is_ready())
		site = vs_known_site(caller, vs_traffic_frame(frame), 0);
	if (VS_UNLIKELY(!site))
		vs_set_busy(false);
	return site;
}

/* vs_leave() after posts or completions, of which one MPI call may make enough to fill a ring. */
static inline void vs_leave_traffic(void)
{
	if (vs_checkpoint_is_due())
		vs_checkpoint();
	vs_leave();
}

/* These two enter and leave by themselves. */
void vs_record_call(enum vs_verb verb, enum vs_kind kind, void *handle, uint64_t value, int result,
		    const void *caller);
/* Calls `real`, which takes just `handle`, and returns its result. */
int vs_destroy(enum vs_verb verb, enum vs_kind kind, void *handle, void *real, const void *caller);

/* A real call that can block. */
struct vs_wait {
	enum vs_verb verb;
	uint32_t object, site;
	bool open, counted;
};

/* For the variable of a wait, which a cancelled thread ends too. */
#define VS_WAIT_SCOPE __attribute__((cleanup(vs_wait_cancelled)))
void vs_wait_cancelled(struct vs_wait *wait);
/* `counts`: the rank is waiting in communication, as far as --hang-timeout goes. */
void vs_wait_begin(struct vs_wait *wait, enum vs_verb verb, uint32_t object, bool counts,
		   const void *caller);
/* Before the event that ends it. Needs no vs_enter(). */
void vs_wait_end(struct vs_wait *wait);
/* Ends the wait of a read that failed. Finding nothing on a non-blocking descriptor is no event. */
void vs_read_failed(enum vs_verb verb, enum vs_kind kind, void *handle, const void *caller);
bool vs_fd_blocks(int fd);

/* Set while a real call runs that may do its work through another hooked call. */
extern VS_THREAD_LOCAL bool vs_wrapping;
#define VS_WRAPPING(call) \
	({ \
		bool outer = vs_wrapping; \
\
		vs_wrapping = true; \
		__auto_type made = (call); \
		vs_wrapping = outer; \
		made; \
	})

/* Puts `hook` in a provider's `slot`, unless that is empty or ours, and keeps what was there. */
#define VS_PATCH(slot, saved, hook) \
	do { \
		if ((slot) && !vs_is_own((const void *)(slot))) { \
			(saved) = (slot); \
			__atomic_store_n(&(slot), hook, __ATOMIC_RELEASE); \
		} \
	} while (0)

/* For `context`, `record` and a hook of the slot's name in scope. */
#define VS_PATCH_OP(name) VS_PATCH(context->ops.name, record->real.context.ops.name, name)
#define VS_PATCH_EXTENDED(name) \
	do { \
		struct verbs_context *extended = verbs_get_ctx_op(context, name); \
\
		if (extended) \
			VS_PATCH(extended->name, record->real.name, name); \
	} while (0)

extern VS_THREAD_LOCAL struct vs_context *vs_latest_context;

/* Only for hooks that were reached through this context's tables, which proves the record. */
static inline const struct verbs_context *vs_provider_of(const struct ibv_context *context)
{
	struct vs_context *record = vs_object_refind(VS_CONTEXT, context, vs_latest_context);

	vs_latest_context = record;
	return &record->real;
}

void vs_patch_memory(struct ibv_context *context, struct vs_context *record);
void vs_patch_cqs(struct ibv_context *context, struct vs_context *record);
void vs_patch_polls(struct ibv_context *context, struct vs_context *record);
void vs_patch_srqs(struct ibv_context *context, struct vs_context *record);
void vs_patch_qps(struct ibv_context *context, struct vs_context *record);
void vs_patch_posts(struct ibv_context *context, struct vs_context *record);
void vs_patch_extended_cq(struct ibv_cq_ex *cq, struct vs_cq *record);

struct vs_gid_texts {
	char source[INET6_ADDRSTRLEN], destination[INET6_ADDRSTRLEN];
};

/* Both are empty unless the address is global. `port` stands in where the address names none. */
void vs_name_gids(struct ibv_context *context, const struct ibv_ah_attr *address, uint8_t port,
		  struct vs_gid_texts *gids);

#define VS_ADDRESS(address, gids) \
	.dlid = (address)->dlid, .sl = (address)->sl, .src_path_bits = (address)->src_path_bits, \
	.static_rate = (address)->static_rate, .ah_port = (address)->port_num, \
	.is_global = (address)->is_global, .dgid = (gids)->destination, .sgid = (gids)->source, \
	.sgid_index = (address)->is_global ? (address)->grh.sgid_index : 0, \
	.hop_limit = (address)->is_global ? (address)->grh.hop_limit : 0, \
	.traffic_class = (address)->is_global ? (address)->grh.traffic_class : 0, \
	.flow_label = (address)->is_global ? (address)->grh.flow_label : 0

static inline uint16_t vs_mtu_bytes(enum ibv_mtu mtu)
{
	return mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096 ? 128 << mtu : 0;
}

/*
 * For a vendor's own calls that do what a verb does. Each takes what the real call returned, and
 * enters and leaves by itself.
 */
struct ibv_context *vs_opened(struct ibv_context *context, const struct ibv_device *device,
			      enum vs_interface via, const void *caller);
struct ibv_mr *vs_registered(struct ibv_mr *mr, struct ibv_pd *pd, struct vs_ev_mr_reg *event,
			     const void *caller);
/* The requests are described before the call, which writes to its attributes. */
struct vs_ev_cq_create vs_describe_cq_request(const struct ibv_cq_init_attr_ex *attr);
struct ibv_cq_ex *vs_created_cq(struct ibv_cq_ex *cq, struct ibv_context *context,
				struct vs_ev_cq_create *event, const void *caller);
struct vs_ev_qp_create vs_describe_qp_request(const struct ibv_qp_init_attr_ex *attr);
struct ibv_qp *vs_created_qp(struct ibv_qp *qp, struct ibv_context *context, struct ibv_pd *pd,
			     struct vs_ev_qp_create *event, const struct ibv_qp_init_attr *attr,
			     const void *caller);

/* `*own_port` is the QP's, and follows the change. */
void vs_emit_modify(const struct vs_object *qp, uint8_t *own_port, const struct ibv_qp_attr *attr,
		    int mask, enum vs_interface via, int error, const void *caller);
/* Leaves no sign of the query in the QP. False if it failed. */
bool vs_query_qp(struct ibv_qp *qp, int mask, struct ibv_qp_attr *attr);

/* Records the state of a context's ports. */
void vs_report_ports(const struct ibv_context *context);

/* For the agent, through vs_objects_visit(). */
void vs_capture_ports(void *record);
void vs_capture_qp(void *record);
void vs_capture_polling(void *record);

#endif
