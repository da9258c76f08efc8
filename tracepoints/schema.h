/* The schema as data, for code that treats all events alike: the decoder and the JSON writer. */
#ifndef VS_TRACEPOINTS_SCHEMA_H
#define VS_TRACEPOINTS_SCHEMA_H

#include "tracepoints/events.h"

/* LTTng calls an event "verbscope:NAME". */
#define VS_PROVIDER_PREFIX "verbscope:"

enum vs_field_shape { VS_FIELD_INTEGER, VS_FIELD_STRING, VS_FIELD_SEQUENCE };

struct vs_field {
	const char *name; /* NULL ends a list */
	enum vs_field_shape shape;
	size_t offset;
	size_t size; /* of the integer, or of one element */
	bool is_signed, is_hex;
	size_t length_offset;		      /* sequences */
	const char *(*label)(unsigned value); /* enumerations */
};

const char *vs_event_name(enum vs_event_id id);
bool vs_event_is_setup(enum vs_event_id id);
const struct vs_field *vs_event_fields(enum vs_event_id id);

/* Read and write one integer of `field`, or one element if it is a sequence. */
int64_t vs_field_load(const struct vs_field *field, const void *where);
void vs_field_store(const struct vs_field *field, void *where, uint64_t value);

/* vs_wc_status_name() and its kin: one for each table of enums.def. They never return NULL. */
#define VS_TABLE(table, rows) const char *vs_##table##_name(unsigned value);
#include "tracepoints/enums.def"
#undef VS_TABLE
const char *vs_mpi_function_name(unsigned value);
const char *vs_cm_function_name(unsigned value);

#endif
