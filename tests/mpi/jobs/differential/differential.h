/*
 * A random but sound MPI program. Every rank draws the same numbers, and writes down all that it
 * gets, gaps included. Nothing in that may depend on timing or on the library.
 */
#ifndef VS_TESTS_MPI_JOBS_DIFFERENTIAL_DIFFERENTIAL_H
#define VS_TESTS_MPI_JOBS_DIFFERENTIAL_DIFFERENTIAL_H

#include "tests/mpi/jobs/job.h"

#define MAX_RANKS 16

/* main.c */
int draw(int below);
void shuffle(int *order, int count);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

/* Full of small numbers that differ from rank to rank. It lasts until the end of the step. */
struct buffer {
	char *at, *memory;
	size_t size;
};
struct buffer new_buffer(MPI_Datatype type, int count);
void note_buffer(struct buffer buffer);

/* types.c: two layouts of the same signature. They last until free_types(). */
struct types {
	MPI_Datatype out, in;
};
struct types draw_types(void);
/* From none to a few MiB in all, if there are that many `blocks`. */
int draw_count(MPI_Datatype type, int blocks);
void free_types(void);

/* comms.c: may be MPI_COMM_NULL on some ranks. */
MPI_Comm draw_comm(void);

void move_data(MPI_Comm comm);
void reduce_data(MPI_Comm comm);
void cross_groups(MPI_Comm inter);
void trade_messages(MPI_Comm comm);
void access_window(MPI_Comm comm);
void access_file(MPI_Comm comm);

/* A collective, in its blocking or its non-blocking form. */
#define COLLECTIVE(blocking, other, ...) \
	do { \
		MPI_Request request; \
\
		note(#blocking); \
		if (draw(2)) { \
			MPI_##blocking(__VA_ARGS__); \
		} else { \
			MPI_##other(__VA_ARGS__, &request); \
			MPI_Wait(&request, MPI_STATUS_IGNORE); \
		} \
	} while (0)

#endif
