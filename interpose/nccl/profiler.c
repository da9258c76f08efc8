/*
 * Our plug-in for NCCL's profiler interface. It alone shows an operation under way, and it also
 * sees a static NCCL and calls through dlsym. Its contexts and handles are numbers and never
 * pointers: the proxy thread of one process may be handed those of another.
 */
#include "base/environment.h"
#include "interpose/nccl/comms.h"
#include "interpose/nccl/interface.h"
#include "interpose/nccl/nccl.h"
#include "interpose/sites.h"
#include "interpose/status.h"

#include <stdlib.h>
#include <string.h>

/* The number of an OF_CALL is its site. */
enum handle_type { NO_HANDLE, OF_BATCH, OF_CALL, OF_OPERATION, OF_STEP };

union handle {
	void *pointer;
	struct {
		uint32_t number;
		uint8_t type, function;
	};
};
_Static_assert(sizeof(union handle) == sizeof(void *), "a handle must fit in a pointer");

#define VS_OURS(name, label) label,
#define VS_TABLE(table, rows) __attribute__((unused)) static const char *const table[] = { rows };
#include "tracepoints/nccl_enums.def"
#undef VS_TABLE
#undef VS_OURS

static VS_THREAD_LOCAL uint32_t batch;

static void *make_handle(enum handle_type type, uint32_t number, uint8_t function)
{
	union handle handle = { NULL };

	handle.number = number;
	handle.type = type;
	handle.function = function;
	return handle.pointer;
}

/* The interface names a function without its prefix. */
static uint8_t function_named(const char *name)
{
	for (uint8_t i = VS_NCCL_ALL_REDUCE; name && i <= VS_NCCL_RECV; i++)
		if (!strcmp(nccl_function[i] + strlen("nccl"), name))
			return i;
	return VS_NCCL_UNHOOKED;
}

static uint8_t datatype_named(const char *name)
{
	for (uint8_t i = 0; name && i < VS_NCCL_OTHER_DATATYPE; i++)
		if (!strcmp(nccl_datatype[i], name))
			return i;
	return VS_NCCL_OTHER_DATATYPE;
}

static bool has_peer(enum vs_nccl_function function)
{
	return function != VS_NCCL_ALL_REDUCE && function != VS_NCCL_ALL_GATHER &&
	       function != VS_NCCL_REDUCE_SCATTER && function != VS_NCCL_ALL_TO_ALL;
}

struct operation {
	const char *function, *datatype;
	size_t count;
	int peer;
};

#define OPERATION(of, other) ((struct operation){ (of).function, (of).datatype, (of).count, other })

/* One that no hook has seen. */
static void *post(uint32_t comm, struct operation operation, uint32_t site)
{
	struct vs_ev_nccl_post event = { .comm = comm,
					 .function = function_named(operation.function),
					 .count = operation.count,
					 .datatype = datatype_named(operation.datatype),
					 .reduction = VS_NCCL_OTHER_REDUCTION,
					 .batch = batch,
					 .site = site };

	event.peer = has_peer(event.function) ? operation.peer : -1;
	vs_nccl_post(&event);
	vs_note_progress();
	return make_handle(OF_OPERATION, event.op, event.function);
}

/* The handle of the hooked call that this thread is in, or NULL. */
static void *join_hook(uint32_t comm, bool in_graph)
{
	const struct vs_ev_nccl_post *hooked = vs_nccl_present_post();

	if (in_graph)
		vs_nccl_note_graph(hooked ? hooked->comm : comm);
	return hooked ? make_handle(OF_OPERATION, hooked->op, hooked->function) : NULL;
}

/* Version 4 tells of an operation only at its launch, and not from which call it came. */
static void *launch_v4(uint32_t comm, struct operation operation, const void *caller)
{
	if (!vs_nccl_present_post() && vs_nccl_is_hooked(comm))
		return make_handle(OF_OPERATION, 0, function_named(operation.function));
	return join_hook(comm, false) ?: post(comm, operation, vs_stack(caller));
}

/* Only its launch names a message's peer. */
static void *launch_message(uint32_t comm, const struct vs_nccl_description *event)
{
	union handle call = { event->parent };

	if (call.type != OF_CALL)
		return call.pointer;
	return post(comm, OPERATION(event->message, event->message.peer), call.number);
}

static void *start_step(uint32_t comm, const void *parent, struct vs_ev_nccl_step step)
{
	union handle operation = { (void *)parent };

	step.comm = comm;
	if (operation.type == OF_OPERATION) {
		step.op = operation.number;
		step.function = operation.function;
	}
	return make_handle(OF_STEP, vs_nccl_begin_step(&step), 0);
}

static void *start_proxy(uint32_t comm, const struct vs_nccl_description *event)
{
	return start_step(
		comm, event->parent,
		(struct vs_ev_nccl_step){
			.type = event->proxy.is_send ? VS_NCCL_STEP_SEND : VS_NCCL_STEP_RECEIVE,
			.owner = event->proxy.pid == vs_page->pid ? 0 : event->proxy.pid,
			.peer = event->proxy.peer,
			.channel = event->proxy.channel });
}

static void *start_kernel(uint32_t comm, const struct vs_nccl_description *event)
{
	return start_step(comm, event->parent,
			  (struct vs_ev_nccl_step){ .type = VS_NCCL_STEP_KERNEL,
						    .peer = -1,
						    .channel = event->kernel.channel });
}

static void *start_batch(void)
{
	batch = vs_nccl_new_number();
	return make_handle(OF_BATCH, batch, 0);
}

static void *start_v4(uint32_t comm, const struct vs_nccl_description *event, const void *caller)
{
	switch (event->type_v4) {
	case VS_PROFILE_GROUP:
		return start_batch();
	case VS_PROFILE_COLLECTIVE:
		if (vs_nccl_is_replayed(comm, function_named(event->collective.function),
					event->collective.number))
			vs_nccl_note_graph(comm);
		return launch_v4(comm, OPERATION(event->collective, event->collective.root),
				 caller);
	case VS_PROFILE_MESSAGE:
		return launch_v4(comm, OPERATION(event->message, event->message.peer), caller);
	case VS_PROFILE_PROXY:
		return start_proxy(comm, event);
	case VS_PROFILE_KERNEL:
		return start_kernel(comm, event);
	default:
		return NULL;
	}
}

static void *start_v5(uint32_t comm, const struct vs_nccl_description *event, const void *caller)
{
	switch (event->type) {
	case VS_PROFILE_GROUP_CALL:
		return start_batch();
	case VS_PROFILE_COLLECTIVE_CALL:
		return join_hook(comm, event->collective_call.in_graph)
			       ?: post(comm,
				       OPERATION(event->collective_call,
						 event->collective_call.root),
				       vs_short_stack(caller));
	case VS_PROFILE_MESSAGE_CALL:
		return join_hook(comm, event->message_call.in_graph)
			       ?: make_handle(OF_CALL, vs_short_stack(caller), 0);
	case VS_PROFILE_COLLECTIVE:
		return event->parent;
	case VS_PROFILE_MESSAGE:
		return launch_message(comm, event);
	case VS_PROFILE_PROXY:
		return start_proxy(comm, event);
	case VS_PROFILE_KERNEL:
		return start_kernel(comm, event);
	default:
		return NULL;
	}
}

#define START(version) \
	static int on_start_##version(void *context, void **handle, \
				      const struct vs_nccl_description *event) \
	{ \
		*handle = NULL; \
		if (vs_enter()) { \
			*handle = start_##version((uint32_t)(uintptr_t)context, event, VS_CALLER); \
			vs_leave(); \
		} \
		return 0; \
	}
START(v4)
START(v5)

/* An operation is stopped as soon as it is enqueued, which says nothing. */
static int on_stop(void *pointer)
{
	union handle handle = { pointer };

	if (handle.type == OF_BATCH)
		batch = 0;
	if (handle.type == OF_STEP && vs_enter()) {
		vs_nccl_end_step(handle.number);
		vs_leave();
	}
	return 0;
}

static int on_change(void *handle, int state, void *details)
{
	return 0;
}

static int on_finalize(void *context)
{
	if (vs_enter()) {
		vs_nccl_end_comm((uint32_t)(uintptr_t)context);
		vs_leave();
	}
	return 0;
}

/* Kernel events change what runs on the GPU, so the user must ask for them. */
static int init(int version, void **context, int *mask, uint64_t hash, const char *name, int size,
		int rank)
{
	const char *kernels = getenv(VS_ENV_NCCL_KERNELS);

	*context = NULL;
	*mask = VS_PROFILE_COLLECTIVE | VS_PROFILE_MESSAGE | VS_PROFILE_PROXY;
	if (kernels && !strcmp(kernels, "1"))
		*mask |= VS_PROFILE_KERNEL;
	if (vs_enter()) {
		*context = (void *)(uintptr_t)vs_nccl_profile_comm(hash, name, rank, size, version);
		vs_leave();
	}
	return 0;
}

static int on_init_v4(void **context, int *mask, const char *name, uint64_t hash, int hosts,
		      int size, int rank, void *logger)
{
	return init(4, context, mask, hash, name, size, rank);
}

#define INIT(version) \
	static int on_init_v##version(void **context, uint64_t hash, int *mask, const char *name, \
				      int hosts, int size, int rank, void *logger) \
	{ \
		return init(version, context, mask, hash, name, size, rank); \
	}
INIT(5)
INIT(6)
INIT(7)

const struct vs_nccl_profiler *vs_nccl_profiler(long version)
{
#define REST(start) start, on_stop, on_change, on_finalize
	static const struct vs_nccl_profiler versions[] = {
		[4] = { "verbscope", { .init_v4 = on_init_v4 }, REST(on_start_v4) },
		[5] = { "verbscope", { .init = on_init_v5 }, REST(on_start_v5) },
		[6] = { "verbscope", { .init = on_init_v6 }, REST(on_start_v5) },
		[7] = { "verbscope", { .init = on_init_v7 }, REST(on_start_v5) },
	};

	return version >= 0 && (size_t)version < VS_COUNT(versions) && versions[version].name
		       ? &versions[version]
		       : NULL;
}
