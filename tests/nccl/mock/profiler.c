/* NCCL's side of the profiler interface. */
#include "interpose/nccl/interface.h"
#include "tests/nccl/mock/parts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const functions[] = { "AllReduce", "Reduce", "AllGather",
					 "Broadcast", "Send",	"Recv" };

static const struct vs_nccl_profiler *plugin;
static int version, mask;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local void *group_handle;

static void load(void)
{
	const char *file = getenv("NCCL_PROFILER_PLUGIN"), *latest = getenv("MOCK_NCCL_PROFILER");
	void *library = NULL;
	char name[32];

	if (!file || strcmp(file, "none") != 0)
		library = dlopen(file ?: "libnccl-profiler.so", RTLD_NOW | RTLD_LOCAL);
	if (!library && !file && getenv("NCCL_NET_PLUGIN"))
		library = dlopen(getenv("NCCL_NET_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
	for (version = latest ? (int)strtol(latest, NULL, 10) : 7; library && version; version--) {
		snprintf(name, sizeof(name), "ncclProfiler_v%d", version);
		plugin = dlsym(library, name);
		if (plugin)
			return;
	}
	if (library)
		dlclose(library);
}

void profiler_init(struct comm *comm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t hash = 0;

	/* The network's plug-in is loaded first. */
	if (getenv("NCCL_NET_PLUGIN"))
		dlopen(getenv("NCCL_NET_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
	pthread_once(&once, load);
	for (const char *at = comm->id.internal; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	pthread_mutex_lock(&lock);
	if (plugin && version == 4)
		plugin->init_v4(&comm->context, &mask, NULL, hash, 1, comm->size, comm->rank, NULL);
	else if (plugin)
		plugin->init(&comm->context, hash, &mask, NULL, 1, comm->size, comm->rank, NULL);
	pthread_mutex_unlock(&lock);
}

void profiler_finalize(struct comm *comm)
{
	if (plugin && comm->context)
		plugin->finalize(comm->context);
}

static void *start(const struct comm *comm, struct vs_nccl_description event)
{
	void *handle = NULL;

	event.rank = comm->rank;
	if (version == 4)
		event.type |= ~(uint64_t)UINT8_MAX;
	plugin->start(comm->context, &handle, &event);
	return handle;
}
#define START(comm, ...) start(comm, (struct vs_nccl_description){ __VA_ARGS__ })

static void stop(void **handle, bool is_last_use)
{
	if (plugin && *handle)
		plugin->stop(*handle);
	if (is_last_use)
		*handle = NULL;
}

static const char *type_of(const struct task *task)
{
	return task->type == ncclInt8	 ? "ncclInt8"
	       : task->type == ncclInt32 ? "ncclInt32"
					 : "ncclFloat32";
}

void profiler_call(struct task *task, bool in_graph)
{
	const char *function = functions[task->function];

	if (!plugin || version < 5)
		return;
	group_handle = group_handle ?: START(task->comm, .type = VS_PROFILE_GROUP_CALL);
	if (task->function < SEND)
		task->call_handle = START(task->comm, .type = VS_PROFILE_COLLECTIVE_CALL,
					  .parent = group_handle,
					  .collective_call = { function, task->count, type_of(task),
							       task->peer, NULL, in_graph });
	else
		task->call_handle = START(
			task->comm, .type = VS_PROFILE_MESSAGE_CALL, .parent = group_handle,
			.message_call = { function, task->count, type_of(task), NULL, in_graph });
	stop(&task->call_handle, false);
}

void profiler_end_group(void)
{
	stop(&group_handle, true);
}

void profiler_launch(struct task *tasks)
{
	void *group = plugin ? START(tasks->comm, .type = VS_PROFILE_GROUP) : NULL;

	for (struct task *task = tasks; plugin && task; task = task->next) {
		void *parent = version == 4 ? group : task->call_handle;
		const char *function = functions[task->function];

		if (task->function < SEND)
			task->handle =
				START(task->comm, .type = VS_PROFILE_COLLECTIVE, .parent = parent,
				      .collective = { task->comm->launched[task->function]++,
						      function, NULL, NULL, task->count, task->peer,
						      type_of(task) });
		else
			task->handle =
				START(task->comm, .type = VS_PROFILE_MESSAGE, .parent = parent,
				      .message = { function, NULL, type_of(task), task->count,
						   task->peer });
		stop(&task->handle, false);
	}
	stop(&group, true);
}

void profiler_start_steps(struct task *task)
{
	const struct comm *comm = task->comm;
	bool is_remote = mask & VS_PROFILE_PROXY && getenv("MOCK_NCCL_NET");

	for (int sends = 0; is_remote && sends < 2; sends++) {
		int neighbor = (comm->rank + comm->size + (sends ? 1 : -1)) % comm->size;

		if (task->function < SEND || sends == (task->function == SEND))
			task->steps[sends] =
				START(comm, .type = VS_PROFILE_PROXY, .parent = task->handle,
				      .proxy = { getpid(), 0,
						 task->function < SEND ? neighbor : task->peer, 1,
						 0, sends });
	}
	if (mask & VS_PROFILE_KERNEL)
		task->steps[2] = START(comm, .type = VS_PROFILE_KERNEL, .parent = task->handle);
}

void profiler_stop_steps(struct task *task)
{
	for (int i = 0; i < 3; i++)
		stop(&task->steps[i], true);
}
