#include "interpose/direct.h"

#include "base/linkage.h"
#include "interpose/resolve.h"
#include "tracepoints/provider.h"
#include "tracepoints/schema.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define THREAD_NAME_SIZE 16

static const struct vs_provider *_Atomic provider;
static _Atomic uint32_t pid;

bool vs_load_lttng(void)
{
	const char *own = vs_own_path(), *slash = strrchr(own, '/');
	char path[PATH_MAX];
	void *library;

	snprintf(path, sizeof(path), "%.*s" VS_PROVIDER_LIBRARY, slash ? (int)(slash + 1 - own) : 0,
		 own);
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	provider = library ? dlsym(library, VS_PROVIDER_SYMBOL) : NULL;
	dlerror();
	pid = (uint32_t)getpid();
	return provider && provider->enabled();
}

void vs_fire_directly(struct vs_writer *writer, enum vs_event_id id, struct vs_head *event,
		      unsigned flags)
{
	int saved_errno = errno, cancel_state;

	event->process = pid;
	event->writer = writer->number;
	event->seq = writer->seq + 1;
	event->setup_seq = vs_event_is_setup(id) ? event->seq : 0;
	if (event->call == VS_OPENS_CALL)
		event->call = event->seq;
	writer->seq = event->seq + !!flags;
	/* LTTng wakes its consumer with write(), which must not end the thread in mid-event. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	provider->fire(id, event, flags);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

void vs_tell_lttng(enum vs_fork_step step)
{
	static VS_THREAD_LOCAL sigset_t signals;
	int saved_errno;

	if (!provider)
		return;
	saved_errno = errno;
	if (step == VS_BEFORE_FORK)
		provider->before_fork(&signals);
	else if (step == VS_AFTER_FORK_IN_PARENT)
		provider->after_fork_parent(&signals);
	else
		provider->after_fork_child(&signals);
	errno = saved_errno;
}

bool vs_in_lttng_thread(void)
{
	char name[THREAD_NAME_SIZE] = "";
	const char *dash;

	if (provider)
		prctl(PR_GET_NAME, name);
	dash = strrchr(name, '-');
	return dash && !strcmp(dash, "-ust");
}
