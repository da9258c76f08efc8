/* Datatypes, and the memory that a call names with one. Types count their references. */
#ifndef VS_REPLAY_LAYERS_MPI_TYPES_H
#define VS_REPLAY_LAYERS_MPI_TYPES_H

#include "replay/model/job.h"
#include "tracepoints/mpi_types.h"

/* `count` elements at `address`. It is all zero if there are none, or the type is not known. */
struct vs_data {
	struct vs_datatype *type;
	uint64_t address;
	int64_t count;
};

/* Gets the process's type of that id; NULL if it has none. */
struct vs_datatype *vs_type_of(const struct vs_process *process, uint32_t id);
void vs_type_put(struct vs_datatype *type);

/* Gets the process's type of that id, or of another's data. */
struct vs_data vs_data_of(const struct vs_process *process, uint32_t type, uint64_t address,
			  int64_t count);
struct vs_data vs_data_get(const struct vs_data *data);
void vs_data_put(struct vs_data *data);

/* From its first byte to just past its last. An address may be an offset, and so negative. */
struct vs_bounds {
	int64_t from, to;
};

/* False if it has no byte, or they are not known. */
bool vs_data_bounds(const struct vs_data *data, struct vs_bounds *bounds);
/* Whether they are known to have a byte in common; `*at` is then one. Interleaved ones have none.
 */
bool vs_data_overlap(const struct vs_data *a, const struct vs_data *b, int64_t *at);

/* `count` elements of one predefined type, side by side, at `offset` from the data's address. */
struct vs_element {
	const char *name; /* NULL if it is not known */
	enum vs_type_class type_class;
	int64_t size, offset, count;
};

/*
 * The first stretch of each field of the type, or of each block that is not a regular repetition,
 * by address. Returns how many it gave: none if the layout is not known.
 */
size_t vs_data_elements(const struct vs_data *data, struct vs_element *elements, size_t most);

int64_t vs_type_size(const struct vs_datatype *type);
int64_t vs_type_extent(const struct vs_datatype *type);

/* Whether its signature begins with something that can differ. False for NULL. */
bool vs_type_is_typed(const struct vs_datatype *type);
/* Whether one can stand for the other in any comparison. NULL is like NULL alone. */
bool vs_types_are_alike(const struct vs_datatype *a, const struct vs_datatype *b);

/* The first byte of a message at which two signatures differ, and what each has there. */
struct vs_difference {
	int64_t at;
	const char *one, *other;
};

/* Whether they are known to differ in a message of `bytes`. Any pointer may be NULL. */
bool vs_types_differ(const struct vs_datatype *a, const struct vs_datatype *b, int64_t bytes,
		     struct vs_difference *difference);
/* Whether the type signatures are known to differ, as far as the shorter one goes. */
bool vs_signatures_differ(const struct vs_data *a, const struct vs_data *b);
/* The predefined type that it is wholly made of, such as "MPI_INT"; or NULL. */
const char *vs_basic_type(const struct vs_data *data);
/* Its size, or VS_NO_SIZE. */
int64_t vs_data_bytes(const struct vs_data *data);
/* "4 MPI_FLOAT"; NULL if it has no type. */
const char *vs_data_text(struct vs_pool *pool, const struct vs_data *data);

/* For the rest of the layer. The first is false if the event is not about a type. */
bool vs_types_apply(const struct vs_event *event, const struct vs_mark *at);
void vs_types_clear(struct vs_process *process);

#endif
