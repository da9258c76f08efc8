/*
 * What stands behind each request and each matched message.
 *
 * A handle does not name one request: libraries give one built-in handle to all requests that
 * finish at once. Those are told apart by where the program keeps them, else by age.
 */
#ifndef VS_INTERPOSE_MPI_REQUESTS_H
#define VS_INTERPOSE_MPI_REQUESTS_H

#include "interpose/mpi/comms.h"

enum vs_handle_space { VS_REQUESTS, VS_MESSAGES, VS_HANDLE_SPACES };

/* One side of a point-to-point call, in the schema's encoding. */
struct vs_envelope {
	int peer, tag;
	int64_t count, type_size;
};

/* What a call has set going. Operations are known by the `seq` of their events. */
struct vs_work {
	enum vs_mpi_function function;
	struct vs_comm *comm; /* or NULL */
	uint32_t op;	      /* a send or a collective */
	uint32_t recv_op;
	uint32_t message; /* the matched probe, which has counted the message */
	struct vs_envelope send, recv;
};

struct vs_request {
	struct vs_work work; /* holds a reference to its communicator */
	bool persistent, active, cancelling, guessed;

	/* The table's own. */
	struct vs_handle *handle; /* NULL once it is out of the table */
	const void *place;
	unsigned holders;
	struct vs_request *prev, *next;
};

/* Lists the handle that the library has just written to `place`. */
void vs_request_add(enum vs_handle_space space, const void *place, const struct vs_work *work,
		    bool persistent);

/*
 * Finds and holds the requests of `count` handles, of which `handles` is a copy and `places` the
 * program's own array, or NULL. Null and unknown handles give NULL.
 */
void vs_requests_get(enum vs_handle_space space, const void *handles, const void *places,
		     size_t count, struct vs_request **requests);
/* The library has replaced the handle with the one at `place`. */
void vs_request_move(struct vs_request *request, const void *place);
/* The library has freed the handle. */
void vs_request_unlist(struct vs_request *request);
void vs_requests_put(struct vs_request **requests, size_t count);

#endif
