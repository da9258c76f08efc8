/*
 * Events as C structs, derived from events.def: `struct vs_ev_NAME` and `VS_EV_NAME` for each.
 * Strings and sequences are borrowed; an event is valid for the call that it is passed to.
 */
#ifndef VS_TRACEPOINTS_EVENTS_H
#define VS_TRACEPOINTS_EVENTS_H

#include "base/units.h"

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Raised only by a change that an older reader would misread. */
#define VS_FORMAT 2

/* No job may be larger. */
#define VS_MAX_RANKS (1 << 20)

#define VS_NOT_REPORTED UINT32_MAX
#define VS_NO_SIZE (-1)
#define VS_MAX_SEQUENCE UINT16_MAX

/* Special ranks and tags. They lie far from the small negative numbers that programs get wrong. */
#define VS_ANY INT32_MIN
#define VS_PROC_NULL (INT32_MIN + 1)
#define VS_ROOT (INT32_MIN + 2)
#define VS_NO_RANK (INT32_MIN + 3)

/* A run of empty polls is first reported after this long, then each time it grew by an eighth. */
#define VS_POLL_REPORT_NS (200 * VS_MS)
#define VS_POLL_REPORT_GROWTH 8

/* As an event's `call`, for those who emit it: this event opens the call. */
#define VS_OPENS_CALL UINT32_MAX

/* In a trace `seq` and `call` count one writer's events. Readers make them count the process's. */
struct vs_head {
	uint32_t seq;	    /* numbers events from 1, over both channels */
	uint32_t tid;	    /* the kernel's id of the thread */
	uint32_t call;	    /* `seq` of the event that opened the MPI call in progress, or 0 */
	uint32_t setup_seq; /* above 0 in the set-up channel, and 0 in the other */
	uint32_t process;   /* the id of the process that it is from */
	uint32_t writer;    /* one of its threads, and any that later takes that one's place */
};

#define VS_TABLE(table, rows) enum vs_##table{ rows VS_END_OF_##table };
#define VS_OURS(name, label) VS_##name,
#define VS_THEIRS(name)
#include "tracepoints/enums.def"
#undef VS_TABLE
#undef VS_OURS
#undef VS_THEIRS

enum vs_mpi_function {
#define VS_MPI(name, ...) VS_MPI_##name,
#define VS_MPI_C VS_MPI
#include "tracepoints/mpi_calls.def"
#undef VS_MPI
#undef VS_MPI_C
	VS_MPI_FUNCTIONS
};

enum vs_cm_function {
#define VS_CM(name, ...) VS_CM_##name,
#include "tracepoints/cm_calls.def"
#undef VS_CM
	VS_CM_FUNCTIONS
};

/* Each user of events.def defines these four, VS_SETUP and VS_TRAFFIC. */
#define VS_U8(name) VS_INTEGER(uint8_t, name, 10)
#define VS_U16(name) VS_INTEGER(uint16_t, name, 10)
#define VS_U32(name) VS_INTEGER(uint32_t, name, 10)
#define VS_U64(name) VS_INTEGER(uint64_t, name, 10)
#define VS_I32(name) VS_INTEGER(int32_t, name, 10)
#define VS_I64(name) VS_INTEGER(int64_t, name, 10)
#define VS_X32(name) VS_INTEGER(uint32_t, name, 16)
#define VS_X64(name) VS_INTEGER(uint64_t, name, 16)
#define VS_SEQ32(name) VS_SEQUENCE(uint32_t, name, 10)
#define VS_XSEQ32(name) VS_SEQUENCE(uint32_t, name, 16)
#define VS_XSEQ64(name) VS_SEQUENCE(uint64_t, name, 16)
#define VS_ISEQ32(name) VS_SEQUENCE(int32_t, name, 10)
#define VS_ISEQ64(name) VS_SEQUENCE(int64_t, name, 10)
#define VS_ENUM(table, name) VS_LABELLED(uint8_t, name, table)
#define VS_ENUM16(table, name) VS_LABELLED(uint16_t, name, table)

#define VS_INTEGER(type, name, base) type name;
#define VS_LABELLED(type, name, table) type name;
#define VS_STR(name) const char *name;
#define VS_SEQUENCE(type, name, base) \
	const type *name; \
	uint16_t name##_len;
#define VS_SETUP(name, ...) \
	struct vs_ev_##name { \
		struct vs_head head; \
		__VA_ARGS__ \
	};
#define VS_TRAFFIC VS_SETUP
#include "tracepoints/events.def"
#undef VS_INTEGER
#undef VS_LABELLED
#undef VS_STR
#undef VS_SEQUENCE
#undef VS_SETUP

enum vs_event_id {
#define VS_SETUP(name, ...) VS_EV_##name,
#include "tracepoints/events.def"
#undef VS_SETUP
	VS_EVENT_IDS
};

union vs_payload {
	struct vs_head head;
#define VS_SETUP(name, ...) struct vs_ev_##name name;
#include "tracepoints/events.def"
#undef VS_SETUP
#undef VS_TRAFFIC
};

#endif
