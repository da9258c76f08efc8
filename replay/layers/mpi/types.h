/* Datatypes, and the memory that a call names with one. Types count their references. */
#ifndef VS_REPLAY_LAYERS_MPI_TYPES_H
#define VS_REPLAY_LAYERS_MPI_TYPES_H

#include "replay/model/job.h"

/* `count` elements at `address`. It is all zero if there are none, or the type is not known. */
struct vs_data {
	struct vs_datatype *type;
	uint64_t address;
	int64_t count;
};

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
