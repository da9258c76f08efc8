/*
 * Calls of the kind LOCAL, which wait for nobody and are made in inner loops. One that succeeds is
 * only noted while it lasts: it has no event, is no progress, and ends no run of empty polls. What
 * its callbacks call is recorded as if the program had called it.
 */
#ifndef VS_INTERPOSE_MPI_LOCAL_H
#define VS_INTERPOSE_MPI_LOCAL_H

#include "interpose/mpi/notes.h"

/* MPI_Type_create_darray has the most. */
#define VS_LOCAL_WORDS 10

int vs_local_call(struct vs_mpi_hook *hook, const uintptr_t *words, const void *caller,
		  const void *frame);

/* Some change what we know of a handle, even within another call. */
VS_INLINE bool vs_has_local_steps(enum vs_mpi_function function)
{
	return function == VS_MPI_Type_free || function == VS_MPI_Type_commit ||
	       function == VS_MPI_Type_dup || function == VS_MPI_Type_get_contents;
}

/* vs_local_call() for those. */
int vs_local_steps(struct vs_mpi_hook *hook, const uintptr_t *words, const void *caller,
		   const void *frame);

/* These are for between vs_enter() and vs_leave(). */
/* The error handler of the noted call has left it, or makes a call that is recorded. */
void vs_local_call_raised(struct vs_call_note *note);
/* The process ends in the noted call. */
void vs_local_call_never_returns(struct vs_call_note *note);

#endif
