/* The LTTng tracepoint provider, derived from the schema. LTTng includes this file many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER verbscope
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints/lttng_events.h"

#if !defined(VS_TRACEPOINTS_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define VS_TRACEPOINTS_LTTNG_EVENTS_H

#include "tracepoints/events.h"

#include <lttng/tracepoint.h>

#define VS_OURS(name, label) lttng_ust_field_enum_value(label, VS_##name)
#define VS_THEIRS(name) lttng_ust_field_enum_value(#name, name)
#define VS_TABLE(table, ...) \
	LTTNG_UST_TRACEPOINT_ENUM(verbscope, table, LTTNG_UST_TP_ENUM_VALUES(__VA_ARGS__))
#include "tracepoints/enums.def"

/* The lists are macros because an #include cannot stand inside a macro's arguments. */
#include "tracepoints/call_lists.h"
#define VS_MPI(name) lttng_ust_field_enum_value("MPI_" #name, VS_MPI_##name)
#define VS_CM(name) lttng_ust_field_enum_value("rdma_" #name, VS_CM_##name)
VS_TABLE(mpi_function, VS_MPI_LIST)
VS_TABLE(mpi_message, VS_MPI_MESSAGE_LIST)
VS_TABLE(mpi_collective, VS_MPI_COLLECTIVE_LIST)
VS_TABLE(mpi_wait, VS_MPI_WAIT_LIST)
VS_TABLE(mpi_window, VS_MPI_WINDOW_LIST)
VS_TABLE(mpi_file, VS_MPI_FILE_LIST)
VS_TABLE(mpi_maker, VS_MPI_MAKER_LIST)
VS_TABLE(cm_function, VS_CM_LIST)

#define VS_INTEGER(type, name, base) VS_INTEGER_##base(type, name, e->name)
#define VS_INTEGER_10 lttng_ust_field_integer
#define VS_INTEGER_16 lttng_ust_field_integer_hex
#define VS_SEQUENCE(type, name, base) \
	VS_SEQUENCE_##base(type, name, e->name, uint16_t, e->name##_len)
#define VS_SEQUENCE_10 lttng_ust_field_sequence
#define VS_SEQUENCE_16 lttng_ust_field_sequence_hex
#define VS_LABELLED(type, name, table) lttng_ust_field_enum(verbscope, table, type, name, e->name)
#define VS_STR(name) lttng_ust_field_string(name, e->name ? e->name : "")
#define VS_HEAD(name) lttng_ust_field_integer(uint32_t, name, e->head.name)
#define VS_ORIGIN \
	VS_HEAD(process) lttng_ust_field_integer(uint16_t, writer, e->head.writer) VS_HEAD(seq)

/* The log level is what routes an event to its channel. */
#define VS_EVENT(name, level, ...) \
	LTTNG_UST_TRACEPOINT_EVENT( \
		verbscope, name, LTTNG_UST_TP_ARGS(const struct vs_ev_##name *, e), \
		LTTNG_UST_TP_FIELDS(VS_ORIGIN VS_HEAD(tid) VS_HEAD(call) __VA_ARGS__)) \
	LTTNG_UST_TRACEPOINT_LOGLEVEL(verbscope, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_##level)
#define VS_SETUP(name, ...) VS_EVENT(name, NOTICE, VS_HEAD(setup_seq) __VA_ARGS__)
#define VS_TRAFFIC(name, ...) VS_EVENT(name, INFO, __VA_ARGS__)
#include "tracepoints/events.def"

#define VS_THREAD_OF(head) ((head)->tid - (head)->process)
#define VS_IN_CALL_OF(head) ((head)->call ? (head)->seq - (head)->call + 1 : 0)
#define VS_ONLY(type, name, base) VS_INTEGER_##base(type, name, *e->name)
#define VS_BRIEF(name, event, condition, ...) \
	LTTNG_UST_TRACEPOINT_EVENT( \
		verbscope, name, LTTNG_UST_TP_ARGS(const struct vs_ev_##event *, e), \
		LTTNG_UST_TP_FIELDS( \
			VS_ORIGIN VS_INTEGER_10(int16_t, thread, VS_THREAD_OF(&e->head)) \
				VS_INTEGER_10(uint16_t, in_call, VS_IN_CALL_OF(&e->head)) \
					__VA_ARGS__)) \
	LTTNG_UST_TRACEPOINT_LOGLEVEL(verbscope, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
#define VS_LIST(...)
#include "tracepoints/forms.def"

#endif

#include <lttng/tracepoint-event.h>
