/*
 * What surrounds every call: the library's lock, its errors, and the checks of arguments.
 *
 * Functions return MPI error codes. One lock covers the whole library under MPI_THREAD_MULTIPLE;
 * a callback may take it again, and a waiting thread lets go of it between polls.
 */
#ifndef VS_TRANSPORT_MPI_CALLS_H
#define VS_TRANSPORT_MPI_CALLS_H

#include "base/linkage.h"
#include "tracepoints/protocol.h"
#include "transport/boot/boot.h"
#include "transport/mpi/objects.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#define VS_ALSO(name) VS_EXPORT __typeof__(P##name) name __attribute__((weak, alias("P" #name)))
#define VS_TAG_UB ((1 << 30) - 1)
#ifdef MPI_ABI_VERSION
#define VS_IS_STANDARD_ABI true
#else
#define VS_IS_STANDARD_ABI false
#endif

extern struct vs_library {
	_Atomic bool is_initialized, is_finalized;
	_Atomic int sessions;
	int thread_level;
	bool is_shared; /* by several threads at once */
} vs_library;

struct vs_frame {
	const char *outer_call;
	bool is_locked;
};

/* Unless `is_anytime`, it ends the job outside MPI_Init and MPI_Finalize, or a session. */
void vs_enter(struct vs_frame *frame, const char *call, bool is_anytime);
void vs_leave(struct vs_frame *frame);
/* Comes between the polls of a wait. It may sleep until vs_wake_waiters(), while another polls. */
void vs_let_others_in(void);
/* The same, for a wait that no event ends. It never sleeps. */
void vs_give_way(void);
/* For whatever may end a wait. */
void vs_wake_waiters(void);

/* Makes a code of that class, whose text MPI_Error_string gives. */
__attribute__((format(printf, 2, 3))) int vs_new_error(int class, const char *format, ...);
/* A macro, so that the compiler sees that it is never MPI_SUCCESS. */
#define vs_fail(class, ...) (vs_new_error(class, __VA_ARGS__) ?: MPI_ERR_INTERN)
/* Has the error of the present call go to this object's handler. Both take NULL. */
void vs_blame(const void *owner);
/* Calls the error handler: the owner's, or else the usual one for files or communicators. */
int vs_raise(const void *owner, enum vs_kind usual, int error);
int vs_class_of(int code);
int vs_missing(void);
extern int vs_last_used_code;
void vs_predefine_handlers(void);

static inline int vs_check_count(const char *name, MPI_Count count)
{
	return count < 0 ? vs_fail(MPI_ERR_COUNT, "%s is negative: %ld", name, count) : 0;
}

static inline int vs_check_tag(int tag)
{
	if (tag >= 0 && tag <= VS_TAG_UB)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_TAG, "tag %d is not from 0 to %d", tag, VS_TAG_UB);
}

static inline int vs_check_found(const void *object, int class, const char *name)
{
	return object ? MPI_SUCCESS : vs_fail(class, "%s is null, freed or no handle at all", name);
}

static inline int vs_check_given(const void *pointer, const char *name)
{
	return pointer ? MPI_SUCCESS : vs_fail(MPI_ERR_ARG, "%s is a null pointer", name);
}

static inline int vs_check_status(const MPI_Status *status)
{
	return vs_check_given(status == MPI_STATUS_IGNORE ? NULL : status, "status");
}

static inline int vs_check_status_place(const MPI_Status *status)
{
	return status == MPI_STATUS_IGNORE ? MPI_SUCCESS : vs_check_given(status, "status");
}

static inline int vs_narrow(MPI_Count count)
{
	return count > INT_MAX ? MPI_UNDEFINED : (int)count;
}

/* What MPI_*_free does with a handle. `null` is what it becomes. */
int vs_free_handle(vs_handle *handle, enum vs_kind kind, int class, vs_handle null);
/* Copies as much as fits into `room` bytes. `length` may be NULL. */
int vs_give_text(char *to, size_t room, const char *text, int *length);

#endif
