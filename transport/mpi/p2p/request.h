/*
 * Requests. A worker only describes one; the call's form then runs it to its end, launches it, or
 * keeps it for MPI_Start. An active request holds a reference to itself, so it outlives its handle.
 */
#ifndef VS_TRANSPORT_MPI_P2P_REQUEST_H
#define VS_TRANSPORT_MPI_P2P_REQUEST_H

#include "transport/mpi/types/type.h"
#include "transport/rdma/rdma.h"

/* As the source of a message, it arrives as the receiver's number for that peer. */
#define VS_SENDER INT32_MIN

enum vs_status_field { VS_SOURCE, VS_TAG, VS_ERROR };
enum vs_mode { VS_STANDARD, VS_SYNCHRONOUS, VS_BUFFERED };

struct vs_request_class {
	int (*start)(struct vs_request *request);
	int (*cancel)(struct vs_request *request); /* NULL if it cannot be */
	/* Any of these may be NULL. The first completes the status of one that is done. */
	int (*report)(struct vs_request *request);
	void (*destroy)(struct vs_request *request);
};

struct vs_request {
	struct vs_object object;
	const struct vs_request_class *class;
	void *owner; /* the object whose handler gets its error; or NULL */
	bool is_persistent, is_active, is_done, was_refused;
	MPI_Status status;
	void *detail; /* its class's */
	/* One that is made of others is done when they are, and has the status of the receive. */
	struct vs_request *whole;
	int parts;
	MPI_Count partitions;

	/* Of a send or a receive. */
	struct vs_data data;
	enum vs_mode mode;
	int peer; /* the transport's, or MPI_PROC_NULL */
	struct vs_envelope envelope;
	char *packed;
	struct vs_transfer transfer;
	struct vs_request *prev, *next; /* among the posted receives; `prev` is NULL outside */
};

/* request.c */
struct vs_request *vs_new_request(void *owner);
/* Describes one that is done as soon as it starts, with the status that it has. */
void vs_describe_done(struct vs_request *request);
/* Each takes over the request, and only drops it if `error` says that describing it failed. */
int vs_run(struct vs_request *request, int error, MPI_Status *status);
int vs_launch(struct vs_request *request, int error, MPI_Request *handle);
int vs_keep(struct vs_request *request, int error, MPI_Request *handle);
int vs_start(struct vs_request *request);
void vs_complete(struct vs_request *request);
/* Gives the status and the error of one that is done. */
int vs_outcome(struct vs_request *request, MPI_Status *status);
/* Waits for one that was started, and drops it. */
int vs_finish(struct vs_request *request, MPI_Status *status);
void vs_progress(void);
/* Whatever makes the condition true must call vs_wake_waiters(). */
#define VS_WAIT_UNTIL(condition) \
	while (!(condition)) { \
		vs_progress(); \
		vs_let_others_in(); \
	}
/* For a condition that comes true with no such call. */
#define VS_POLL_UNTIL(condition) \
	while (!(condition)) { \
		vs_progress(); \
		vs_give_way(); \
	}

/* status.c */
extern const MPI_Status vs_empty_status;
void vs_set_bytes(MPI_Status *status, MPI_Count bytes);
/* Leaves its MPI_ERROR alone. */
void vs_give_status(MPI_Status *to, const MPI_Status *status);

/* messages.c: these describe a request. */
void vs_describe_send(struct vs_request *request, struct vs_data data, int peer,
		      struct vs_envelope envelope);
void vs_describe_receive(struct vs_request *request, struct vs_data data,
			 struct vs_envelope wanted);

int vs_start_send(struct vs_request *send);
/* These start a message that the program does not see. `peer` may be MPI_ANY_SOURCE. */
struct vs_request *vs_send_own(struct vs_data data, int peer, uint64_t context, int tag,
			       enum vs_mode mode);
struct vs_request *vs_receive_own(struct vs_data data, int peer, uint64_t context, int tag);

/* buffered.c: sends a copy. */
int vs_send_buffered(const struct vs_request *request);
/* For an object that goes away, and may have one attached. */
void vs_drop_buffer(const void *owner);

/* matching.c */
struct vs_message {
	struct vs_arrival arrival;
	struct vs_message *prev, *next;
	char data[];
};
extern const struct vs_upcalls vs_matching;
void vs_post_receive(struct vs_request *receive);
void vs_unpost_receive(struct vs_request *receive);
/* The first unexpected message that fits, or NULL. One that is taken is the caller's. */
struct vs_message *vs_find_message(const struct vs_envelope *wanted, bool take);
/* Frees the message. */
void vs_receive_message(struct vs_request *receive, struct vs_message *message);
void vs_describe_arrival(MPI_Status *status, const struct vs_envelope *envelope);

#define VS_REQUEST_OF(moving) \
	((struct vs_request *)((char *)(moving)-offsetof(struct vs_request, transfer)))

#endif
