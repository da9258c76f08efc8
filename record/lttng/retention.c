#include "record/lttng/retention.h"

#include "base/files.h"
#include "tracepoints/copying.h"
#include "tracepoints/messaging.h"
#include "tracepoints/schema.h"

#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#define MOST_BYTES (32 * VS_MIB)
/* Of a process's errors and of an object's events, so many of the first stay, and of the latest. */
#define FEW_ERRORS 256
#define FEW_EVENTS 16
/* A job that fails destroys its objects as it ends. So the last stay that lived a while, or failed.
 */
#define LONG_LIFE_NS VS_SECOND
#define MOST_ENDED 1024

enum family { VERBS, COMMUNICATOR, PEER, MESSAGING, NCCL, DATATYPE, FAMILIES };
_Static_assert(FAMILIES <= VS_OBJECT_FAMILIES, "a ring's header must have room for each");
enum role { UNRELATED, BEGINS, CHANGES, ENDS };

/* The object that an event is about. */
struct subject {
	enum role role;
	uint32_t number;
	enum family family;
};

struct copy {
	struct vs_record record;
	size_t bytes;
	struct copy *prev, *next;	 /* the image's, in order of time */
	struct copy *earlier, *later;	 /* its object's */
	_Alignas(uint64_t) char event[]; /* followed by its strings and sequences */
};

struct object {
	uint64_t key, began_ns;
	struct copy *copies;
	unsigned count;
	bool has_failed;
	struct object *prev, *next; /* once it has ended */
	UT_hash_handle hh;
};

struct vs_retained {
	struct copy *copies;
	struct object *live, *ended, errors;
	unsigned ended_count;
	/* Numbers rise, so those up to these began in the set-up channel. */
	uint32_t last_early[VS_OBJECT_FAMILIES];
	bool has_changed;
};

static uint64_t retained_bytes;

bool vs_may_churn(enum vs_event_id id)
{
	switch (id) {
	case VS_EV_record_start:
	case VS_EV_process_seen:
	case VS_EV_capture:
	case VS_EV_thread_state:
	case VS_EV_sampled_call:
	case VS_EV_attached:
	case VS_EV_ptrace_refused:
	case VS_EV_kernel_qp:
	case VS_EV_port_counter:
	case VS_EV_job_ending:
	case VS_EV_process_end:
	case VS_EV_process_totals:
	case VS_EV_record_end:
	case VS_EV_process_start:
	case VS_EV_module:
	case VS_EV_stack:
	case VS_EV_process_exit:
	case VS_EV_setup_lost:
	case VS_EV_mpi_init:
	case VS_EV_last_call:
	case VS_EV_ucp_library:
	case VS_EV_fi_library:
		return false;
	default:
		return vs_event_is_setup(id);
	}
}

static struct subject subject_of_cm_call(const struct vs_ev_cm_call *call)
{
	struct subject subject = { CHANGES, call->id ?: call->channel, VERBS };

	if (!call->returned || call->error)
		return subject;
	if (call->function == VS_CM_create_event_channel || call->function == VS_CM_create_id ||
	    call->function == VS_CM_create_ep || call->function == VS_CM_get_request)
		subject.role = BEGINS;
	if (call->function == VS_CM_destroy_event_channel || call->function == VS_CM_destroy_id ||
	    call->function == VS_CM_destroy_ep)
		subject.role = ENDS;
	return subject;
}

static struct subject subject_of_messaging(const struct vs_entry *entry)
{
	const union vs_payload *as = &entry->as;

	switch (vs_as_ucp_event(entry->id)) {
	case VS_EV_ucp_worker:
		return (struct subject){ BEGINS, as->ucp_worker.endpoint, MESSAGING };
	case VS_EV_ucp_ep:
		return (struct subject){ BEGINS, as->ucp_ep.peer, MESSAGING };
	case VS_EV_uct_iface:
		return (struct subject){ BEGINS, as->uct_iface.iface, MESSAGING };
	case VS_EV_uct_address:
		return (struct subject){ BEGINS, as->uct_address.object, MESSAGING };
	case VS_EV_uct_connect:
		return (struct subject){ BEGINS, as->uct_connect.ep, MESSAGING };
	case VS_EV_ucp_closed:
		return (struct subject){ ENDS, as->ucp_closed.object, MESSAGING };
	case VS_EV_ucp_error:
	case VS_EV_uct_error:
		return (struct subject){ CHANGES, 0, MESSAGING };
	default:
		return (struct subject){ UNRELATED, 0, VERBS };
	}
}

static struct subject subject_of(const struct vs_entry *entry)
{
	const union vs_payload *as = &entry->as;

#define IS(event, role, field) \
	case VS_EV_##event: \
		return (struct subject) \
		{ \
			role, as->event.field, VERBS \
		}

	switch (entry->id) {
		IS(device_open, BEGINS, context);
		IS(pd_alloc, BEGINS, pd);
		IS(mr_reg, BEGINS, mr);
		IS(mw_alloc, BEGINS, mw);
		IS(channel_create, BEGINS, channel);
		IS(cq_create, BEGINS, cq);
		IS(srq_create, BEGINS, srq);
		IS(qp_create, BEGINS, qp);
		IS(ah_create, BEGINS, ah);
		IS(port, CHANGES, context);
		IS(gid, CHANGES, context);
		IS(cq_resize, CHANGES, cq);
		IS(srq_modify, CHANGES, srq);
		IS(qp_modify, CHANGES, qp);
		IS(qp_state, CHANGES, qp);
		IS(mlx5_dct, BEGINS, dct);
		IS(mlx5_direct, CHANGES, object);
		IS(mlx5_queue, CHANGES, qp);
		IS(mlx5_wqe, CHANGES, qp);
		IS(mlx5_error, CHANGES, qp);
		IS(mlx5_state, CHANGES, qp);
		IS(verb_call, CHANGES, object);
		IS(async_event, CHANGES, object);
		IS(async_ack, CHANGES, object);
		IS(destroy, as->destroy.error ? CHANGES : ENDS, object);
		IS(cm_event, as->cm_event.type == RDMA_CM_EVENT_CONNECT_REQUEST ? BEGINS : CHANGES,
		   id);
	case VS_EV_cm_call:
		return subject_of_cm_call(&as->cm_call);
	case VS_EV_mpi_comm:
		return (struct subject){ BEGINS, as->mpi_comm.comm, COMMUNICATOR };
	case VS_EV_mpi_window:
		return (struct subject){ CHANGES, as->mpi_window.comm, COMMUNICATOR };
	case VS_EV_mpi_meeting:
		return (struct subject){ CHANGES, as->mpi_meeting.comm, COMMUNICATOR };
	case VS_EV_mpi_comm_free:
		return (struct subject){ ENDS, as->mpi_comm_free.comm, COMMUNICATOR };
	case VS_EV_mpi_type:
		return (struct subject){ BEGINS, as->mpi_type.type, DATATYPE };
	case VS_EV_mpi_type_free:
		return (struct subject){ ENDS, as->mpi_type_free.type, DATATYPE };
	case VS_EV_nccl_comm:
		return (struct subject){ BEGINS, as->nccl_comm.comm, NCCL };
	case VS_EV_nccl_comm_end:
		return (struct subject){ ENDS, as->nccl_comm_end.comm, NCCL };
	case VS_EV_nccl_error:
		return (struct subject){ CHANGES, 0, NCCL };
	case VS_EV_peer_link:
		return (struct subject){ BEGINS, (uint32_t)as->peer_link.peer + 1, PEER };
	default:
		return subject_of_messaging(entry);
	}
}

static bool is_failure(const struct vs_entry *entry)
{
	const union vs_payload *as = &entry->as;

	switch (entry->id) {
	case VS_EV_qp_modify:
		return as->qp_modify.error;
	case VS_EV_verb_call:
		return as->verb_call.error;
	case VS_EV_destroy:
		return as->destroy.error;
	case VS_EV_cm_call:
		return as->cm_call.error && as->cm_call.error != EAGAIN;
	case VS_EV_cm_event:
		return as->cm_event.status;
	case VS_EV_mlx5_error:
		return as->mlx5_error.syndrome != MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
	case VS_EV_async_event:
		return as->async_event.type != IBV_EVENT_QP_LAST_WQE_REACHED &&
		       as->async_event.type != IBV_EVENT_COMM_EST;
	default:
		return false;
	}
}

static void drop_copy(struct vs_retained *retained, struct object *object, struct copy *copy)
{
	DL_DELETE(retained->copies, copy);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list */
	DL_DELETE2(object->copies, copy, earlier, later);
	object->count--;
	retained_bytes -= copy->bytes;
	retained->has_changed = true;
	free(copy);
}

static void drop_copies(struct vs_retained *retained, struct object *object)
{
	struct copy *copy, *later;

	DL_FOREACH_SAFE2(object->copies, copy, later, later)
		drop_copy(retained, object, copy);
}

static bool add_copy(struct vs_retained *retained, struct object *object,
		     const struct vs_entry *entry, unsigned few)
{
	size_t size = vs_event_size(entry->id);
	size_t bytes = sizeof(struct copy) + size + vs_event_extent(entry->id, &entry->as);
	struct copy *copy = object->copies;

	if (object->count == 2 * few) {
		for (unsigned i = 0; i < few; i++)
			copy = copy->later;
		drop_copy(retained, object, copy);
	}
	copy = retained_bytes + bytes <= MOST_BYTES ? malloc(bytes) : NULL;
	if (!copy)
		return false;
	*copy = (struct copy){ .record = entry->record, .bytes = bytes };
	copy->record.id = (uint16_t)(entry->id | (entry->ends_call ? VS_ENDS_CALL : 0));
	copy->record.size = vs_record_size(entry->id, &entry->as.head);
	vs_copy_event(copy->event, copy->event + size, entry->id, &entry->as);
	DL_APPEND(retained->copies, copy);
	DL_APPEND2(object->copies, copy, earlier, later);
	object->count++;
	retained_bytes += bytes;
	retained->has_changed = true;
	return true;
}

static void free_object(struct vs_retained *retained, struct object *object)
{
	drop_copies(retained, object);
	free(object);
}

static void drop_oldest_ended(struct vs_retained *retained)
{
	struct object *oldest = retained->ended;

	DL_DELETE(retained->ended, oldest);
	retained->ended_count--;
	free_object(retained, oldest);
}

static void end_object(struct vs_retained *retained, struct object *object,
		       const struct vs_entry *entry, uint64_t ns)
{
	HASH_DEL(retained->live, object);
	if (ns - object->began_ns < LONG_LIFE_NS && !object->has_failed) {
		free_object(retained, object);
		return;
	}
	add_copy(retained, object, entry, FEW_EVENTS);
	DL_APPEND(retained->ended, object);
	if (++retained->ended_count > MOST_ENDED)
		drop_oldest_ended(retained);
}

/* It leaves room for the objects that it has to go on. */
static bool is_full(void)
{
	return retained_bytes > MOST_BYTES / 4 * 3;
}

static void note_early(struct vs_retained *retained, struct subject subject)
{
	uint32_t *last = &retained->last_early[subject.family];

	*last = MAX(*last, subject.number);
}

static bool follow_object(struct vs_retained *retained, struct subject subject,
			  const struct vs_entry *entry, uint64_t ns)
{
	bool is_early = subject.number <= retained->last_early[subject.family];
	uint64_t key = (uint64_t)subject.family << 32 | subject.number;
	struct object *object;

	HASH_FIND(hh, retained->live, &key, sizeof(key), object);
	if (subject.role == ENDS) {
		if (object)
			end_object(retained, object, entry, ns);
		/* An object's end goes where its beginning went. */
		return is_early;
	}
	while (is_full() && retained->ended)
		drop_oldest_ended(retained);
	/* What cannot be retained must not be dropped. */
	if (!object && is_full() && (subject.role == BEGINS || is_early)) {
		note_early(retained, subject);
		return true;
	}
	if (!object && (subject.role == BEGINS || is_early) && (object = malloc(sizeof(*object)))) {
		*object = (struct object){ .key = key, .began_ns = is_early ? 0 : ns };
		HASH_ADD(hh, retained->live, key, sizeof(key), object);
	}
	if (!object)
		return false;
	object->has_failed |= is_failure(entry);
	return !add_copy(retained, object, entry, FEW_EVENTS);
}

static struct vs_retained *retained_of(struct vs_image *image)
{
	return image->retained = image->retained ?: calloc(1, sizeof(*image->retained));
}

void vs_resume_retaining(struct vs_image *image, const struct vs_ring_header *stored)
{
	if (retained_of(image))
		memcpy(image->retained->last_early, stored->last_early, sizeof(stored->last_early));
}

bool vs_retain(struct vs_image *image, const struct vs_entry *entry, uint64_t ns, bool is_late)
{
	bool is_setup = vs_event_is_setup(entry->id);
	struct subject subject = subject_of(entry);
	struct vs_retained *retained;

	if (is_setup && !vs_may_churn(entry->id))
		return true;
	retained = retained_of(image);
	if (!retained)
		return is_setup;
	if (is_setup && !is_late) {
		note_early(retained, subject);
		return true;
	}
	if (subject.number)
		return follow_object(retained, subject, entry, ns);
	/* With no object, it is an error, a failed creation or the event of a port. */
	if (!is_setup || subject.role != UNRELATED || entry->id == VS_EV_child_killed ||
	    entry->id == VS_EV_mlx5_refusal)
		add_copy(retained, &retained->errors, entry, FEW_ERRORS);
	return false;
}

uint64_t vs_retained_bytes(void)
{
	return retained_bytes;
}

static void write_copies(struct vs_ring_header *header, const struct vs_retained *retained)
{
	const struct copy *copy;

	memcpy(header->last_early, retained->last_early, sizeof(header->last_early));
	DL_FOREACH(retained->copies, copy) {
		struct vs_record record = copy->record;

		record.position = header->head;
		vs_put_record((char *)(header + 1) + record.position, &record,
			      (const struct vs_head *)copy->event);
		header->head += record.size;
	}
}

void vs_store_retained(struct vs_image *image, const char *journal)
{
	char name[VS_RING_NAME_SIZE], draft[PATH_MAX], path[PATH_MAX];
	struct vs_retained *retained = image->retained;
	size_t size = VS_SMALLEST_RING, needed = 0;
	struct vs_ring_header *header;
	const struct copy *copy;

	if (!retained || !retained->has_changed)
		return;
	DL_FOREACH(retained->copies, copy)
		needed += copy->record.size;
	while (size < needed)
		size *= 2;
	header = vs_create_mapped(vs_path(draft, journal, ".retained"), sizeof(*header) + size, 0);
	if (!header)
		return;
	write_copies(header, retained);
	munmap(header, sizeof(*header) + size);
	vs_write_ring_name(name, &(struct vs_ring_name){ image->name.image, image->name.pid, 0,
							 VS_RETAINED_RING });
	retained->has_changed = rename(draft, vs_path(path, journal, name));
}

void vs_forget_retained(struct vs_image *image)
{
	struct vs_retained *retained = image->retained;
	struct object *object;

	if (!retained)
		return;
	object = retained->live;
	HASH_CLEAR(hh, retained->live);
	for (struct object *next; object; object = next) {
		next = object->hh.next;
		free_object(retained, object);
	}
	while (retained->ended)
		drop_oldest_ended(retained);
	drop_copies(retained, &retained->errors);
	free(retained);
	image->retained = NULL;
}
