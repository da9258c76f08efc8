#include "interpose/libfabric/library.h"

#include "base/environment.h"
#include "interpose/resolve.h"
#include "interpose/sites.h"
#include "tracepoints/versions.h"

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_REASONS 16

VS_THREAD_LOCAL bool vs_fi_is_nested;

static char version[16];
static const char *_Atomic reasons[MOST_REASONS];
static struct vs_symbol describer = { .name = "fi_strerror" };

bool vs_fi_examine(void)
{
	static struct vs_symbol symbol = { .name = "fi_version" };
	static pid_t told_by;
	__typeof__(&fi_version) get_version = vs_resolve(&symbol);
	uint32_t number = get_version ? get_version() : 0;
	bool is_known = vs_resolve(&describer) &&
			number >= FI_VERSION(1, VS_OLDEST_LIBFABRIC_MINOR) &&
			FI_MAJOR(number) <= VS_NEWEST_LIBFABRIC_MAJOR;
	bool is_skipped = vs_is_skipped("libfabric");

	pthread_mutex_lock(&vs_objects_lock);
	if (told_by != getpid()) {
		told_by = getpid();
		for (size_t i = 0; i < MOST_REASONS; i++)
			reasons[i] = NULL;
		snprintf(version, sizeof(version), "%u.%u", FI_MAJOR(number), FI_MINOR(number));
		VS_EMIT(fi_library, .version = version,
			.unseen = is_skipped ? VS_WAS_SKIPPED
				  : is_known ? ""
					     : "this version is not known, and not recorded");
	}
	pthread_mutex_unlock(&vs_objects_lock);
	return is_known && !is_skipped;
}

void vs_fi_note_partial(const char *why)
{
	for (size_t i = 0; i < MOST_REASONS; i++) {
		const char *told = reasons[i];

		if (!told && atomic_compare_exchange_strong(&reasons[i], &told, why)) {
			VS_EMIT(fi_library, .version = version, .unseen = why, .is_partial = true);
			return;
		}
		if (told == why)
			return;
	}
}

const char *vs_fi_error_text(int code)
{
	return ((__typeof__(&fi_strerror))describer.address)(abs(code));
}

enum vs_op_failure vs_fi_failure(int code)
{
	switch (abs(code)) {
	case FI_ETRUNC:
		return VS_FAILED_TRUNCATED;
	case FI_ETIMEDOUT:
		return VS_FAILED_TIMED_OUT;
	case FI_ECONNABORTED:
	case FI_ECONNRESET:
	case FI_ENOTCONN:
	case FI_ESHUTDOWN:
	case EPIPE:
		return VS_FAILED_DISCONNECTED;
	case FI_ECONNREFUSED:
	case FI_EHOSTDOWN:
	case FI_EHOSTUNREACH:
	case FI_ENETUNREACH:
		return VS_FAILED_UNREACHABLE;
	default:
		return VS_FAILED_OTHERWISE;
	}
}

void vs_fi_emit_error(enum vs_fi_function function, uint32_t endpoint, uint32_t peer, int code,
		      const void *caller)
{
	/* Programs find out what a provider can do by trying. */
	if (abs(code) != FI_ENOSYS && abs(code) != FI_ENODATA)
		VS_EMIT(fi_error, .function = function, .endpoint = endpoint, .peer = peer,
			.failure = vs_fi_failure(code), .code = abs(code),
			.text = vs_fi_error_text(code), .site = vs_stack(caller));
}
