/*
 * The note of the MPI call that a thread is in. It lies in the status page, so that the recorder
 * can name a call that has crashed: we install no signal handler.
 */
#ifndef VS_INTERPOSE_MPI_NOTES_H
#define VS_INTERPOSE_MPI_NOTES_H

#include "interpose/mpi/call.h"
#include "interpose/status.h"

/* MPI_ERR_OTHER or MPI_ERR_INTERN, by ABI: for a call whose library has been unloaded. */
#define VS_NO_SUCH_CALL 16

/* For the threads that have none in the page. */
extern VS_THREAD_LOCAL struct vs_call_note vs_private_note;

static inline struct vs_call_note *vs_own_note(void)
{
	const struct vs_writer *writer = vs_self.writer;

	return VS_LIKELY(writer->status && writer->number < VS_NOTED_THREADS)
		       ? &vs_page->calls[writer->number]
		       : &vs_private_note;
}

VS_INLINE void vs_note_call(struct vs_call_note *note, const struct vs_mpi_hook *hook,
			    const uintptr_t *words, size_t count, const void *caller,
			    const void *frame)
{
	note->function = hook->function;
	note->is_large = hook->large;
	note->raised = VS_MPI_SUCCESS;
	note->frame = (uintptr_t)frame;
	note->caller = (uintptr_t)caller;
	memcpy(note->words, words, count * sizeof(*words));
}

/* Tells the ABI, and lists its constants in the page. With no lock held. */
void vs_mpi_get_ready(void);
/* abi.c */
void vs_abi_list_constants(uint64_t *table);
/* call.c: for a call that is recorded after all. */
void vs_end_polls(struct vs_call *call);

/* Within the open call. */
void vs_emit_arguments(unsigned function, bool is_large, const uintptr_t *words);

#endif
