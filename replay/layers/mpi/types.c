#include "replay/layers/mpi/types.h"

struct vs_data vs_data_of(const struct vs_process *process, uint32_t type, uint64_t address,
			  int64_t count)
{
	return (struct vs_data){ 0 };
}
struct vs_data vs_data_get(const struct vs_data *data)
{
	return *data;
}
void vs_data_put(struct vs_data *data)
{
}
bool vs_data_bounds(const struct vs_data *data, struct vs_bounds *bounds)
{
	return false;
}
bool vs_data_overlap(const struct vs_data *a, const struct vs_data *b, int64_t *at)
{
	return false;
}
bool vs_signatures_differ(const struct vs_data *a, const struct vs_data *b)
{
	return false;
}
const char *vs_basic_type(const struct vs_data *data)
{
	return NULL;
}
int64_t vs_data_bytes(const struct vs_data *data)
{
	return VS_NO_SIZE;
}
const char *vs_data_text(struct vs_pool *pool, const struct vs_data *data)
{
	return NULL;
}
bool vs_types_apply(const struct vs_event *event, const struct vs_mark *at)
{
	return false;
}
void vs_types_clear(struct vs_process *process)
{
}
