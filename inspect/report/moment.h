/*
 * An event with what the model made of it, kept so that it can be put into words later. Words cost
 * several times as much as reading an event, and few events end up in the page.
 */
#ifndef VS_INSPECT_REPORT_MOMENT_H
#define VS_INSPECT_REPORT_MOMENT_H

#include "inspect/timeline/locks.h"
#include "replay/layers/mpi/windows.h"

#include <jansson.h>

/* Most events fit, so that one's memory serves for the next. */
#define VS_LEAST_ROOM 144

enum vs_moment_type {
	VS_EVENT_MOMENT,
	VS_CALL_MOMENT, /* a call whose opening event was not kept */
	VS_LOCK_MOMENT,
};

struct vs_moment {
	struct vs_moment *next; /* of its track */
	json_t *item;		/* once it is in words */
	struct vs_op *op;	/* held, or NULL */
	struct vs_rma *access;	/* likewise */
	uint32_t room, users;
	uint16_t id;
	uint8_t type;
	bool is_dropped, is_pinned, is_harmless, is_released;
	uint32_t events; /* that it stands for: itself, and the returns that follow it */
	/* The times of its lane's events before and after those, and the end of its call; or -1. */
	int64_t before, after, until;
	uint64_t number; /* among its track's */
	int64_t clock_shift;
	const char *name;		  /* of a call of NCCL */
	const struct vs_process *far_end; /* of an RDMA write or read */
	struct vs_joined joined;
	uint64_t bytes[]; /* a hold; or the event's fields, their strings and lists, and its item */
};

/*
 * Each has one user. They take over `spare`, which is NULL or what vs_leave_moment() returned. The
 * first is for the event that the job has just applied.
 */
struct vs_moment *vs_event_moment(struct vs_moment *spare, const struct vs_job *job,
				  const struct vs_event *event);
struct vs_moment *vs_call_moment(struct vs_moment *spare, const struct vs_mark *call,
				 const char *name);
struct vs_moment *vs_lock_moment(struct vs_moment *spare, const struct vs_hold *hold);
/* If that was its last user, returns its memory, to be used again or freed. Else NULL. */
struct vs_moment *vs_leave_moment(struct vs_moment *moment);

/* Gives it its `item`, unless it has one. The job is left as it was. */
void vs_word_moment(struct vs_moment *moment);
/* The model forgets some objects. These tell the events that end one, and those that name one. */
bool vs_ends_a_name(enum vs_event_id id);
bool vs_needs_a_name(enum vs_event_id id);

#endif
