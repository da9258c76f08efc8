#include "tracepoints/schema.h"

#include "tracepoints/mpi_calls.h"

#define VS_OURS(name, label) [VS_##name] = (label),
#define VS_THEIRS(name) [name] = #name,
#define VS_TABLE(table, ...) \
	const char *vs_##table##_name(unsigned value) \
	{ \
		static const char *const labels[] = { __VA_ARGS__ }; \
		return value < VS_COUNT(labels) && labels[value] ? labels[value] : "unknown"; \
	}
#include "tracepoints/enums.def"

const char *vs_mpi_function_name(unsigned value)
{
	return vs_mpi_info(value)->name;
}

const char *vs_cm_function_name(unsigned value)
{
	static const char *const labels[] = {
#define VS_CM(name, ...) "rdma_" #name,
#include "tracepoints/cm_calls.def"
	};

	return value < VS_COUNT(labels) ? labels[value] : "unknown";
}

#define vs_mpi_message_name vs_mpi_function_name
#define vs_mpi_collective_name vs_mpi_function_name
#define vs_mpi_wait_name vs_mpi_function_name
#define vs_mpi_window_name vs_mpi_function_name
#define vs_mpi_file_name vs_mpi_function_name
#define vs_mpi_maker_name vs_mpi_function_name

#define NUMBER(type) .size = sizeof(type), .is_signed = (type)-1 < (type)1
#define FIELD(member, kind) .name = #member, .shape = (kind), .offset = offsetof(event, member)
#define VS_INTEGER(type, name, base) \
	{ FIELD(name, VS_FIELD_INTEGER), NUMBER(type), .is_hex = (base) == 16 },
#define VS_LABELLED(type, member, table) \
	{ FIELD(member, VS_FIELD_INTEGER), NUMBER(type), .label = vs_##table##_name },
#define VS_STR(name) { FIELD(name, VS_FIELD_STRING) },
#define VS_SEQUENCE(type, name, base) \
	{ FIELD(name, VS_FIELD_SEQUENCE), NUMBER(type), .is_hex = (base) == 16, \
	  .length_offset = offsetof(event, name##_len) },
#define HEAD(member) \
	{ \
		.name = #member, .offset = offsetof(struct vs_head, member), NUMBER(uint32_t) \
	}
#define VS_TRAFFIC(name, ...) \
	static const struct vs_field *fields_of_##name(void) \
	{ \
		typedef struct vs_ev_##name event; \
		static const struct vs_field fields[] = { HEAD(seq), HEAD(tid), HEAD(call), \
							  __VA_ARGS__{ 0 } }; \
		return fields; \
	}
#define VS_SETUP(name, ...) VS_TRAFFIC(name, HEAD(setup_seq), __VA_ARGS__)
#include "tracepoints/events.def"
#undef VS_SETUP
#undef VS_TRAFFIC

static const struct {
	const char *name;
	bool is_setup;
	const struct vs_field *(*fields)(void);
} events[] = {
#define VS_SETUP(name, ...) { #name, true, fields_of_##name },
#define VS_TRAFFIC(name, ...) { #name, false, fields_of_##name },
#include "tracepoints/events.def"
};

const char *vs_event_name(enum vs_event_id id)
{
	return events[id].name;
}

bool vs_event_is_setup(enum vs_event_id id)
{
	return events[id].is_setup;
}

const struct vs_field *vs_event_fields(enum vs_event_id id)
{
	return events[id].fields();
}

int64_t vs_field_load(const struct vs_field *field, const void *where)
{
	switch (field->size) {
	case 1:
		return *(const uint8_t *)where;
	case 2:
		return *(const uint16_t *)where;
	case 4:
		return field->is_signed ? (int64_t) * (const int32_t *)where
					: (int64_t) * (const uint32_t *)where;
	default:
		return *(const int64_t *)where;
	}
}

void vs_field_store(const struct vs_field *field, void *where, uint64_t value)
{
	switch (field->size) {
	case 1:
		*(uint8_t *)where = (uint8_t)value;
		break;
	case 2:
		*(uint16_t *)where = (uint16_t)value;
		break;
	case 4:
		*(uint32_t *)where = (uint32_t)value;
		break;
	default:
		*(uint64_t *)where = value;
	}
}
