#include "replay/layers/mpi/datatype.h"
#include "replay/layers/mpi/mpi.h"

struct vs_datatype *vs_type_of(const struct vs_process *process, uint32_t id)
{
	struct vs_datatype *type = id ? vs_map_get(&vs_mpi(process)->types, VS_KEY(id)) : NULL;

	if (type)
		type->refs++;
	return type;
}

void vs_type_put(struct vs_datatype *type)
{
	if (!type || --type->refs)
		return;
	free(type->runs.at);
	free(type->pieces.at);
	free(type);
}

static void put_type(void *type)
{
	vs_type_put(type);
}

struct vs_data vs_data_of(const struct vs_process *process, uint32_t type, uint64_t address,
			  int64_t count)
{
	struct vs_data data = { count > 0 ? vs_type_of(process, type) : NULL, address, count };

	return data.type ? data : (struct vs_data){ 0 };
}

struct vs_data vs_data_get(const struct vs_data *data)
{
	if (data->type)
		data->type->refs++;
	return *data;
}

void vs_data_put(struct vs_data *data)
{
	vs_type_put(data->type);
	*data = (struct vs_data){ 0 };
}

int64_t vs_data_bytes(const struct vs_data *data)
{
	int64_t bytes;

	if (!data->type || __builtin_mul_overflow(data->count, data->type->size, &bytes))
		return VS_NO_SIZE;
	return bytes;
}

int64_t vs_type_size(const struct vs_datatype *type)
{
	return type->size;
}

int64_t vs_type_extent(const struct vs_datatype *type)
{
	return type->extent;
}

static void add_type(struct vs_map *types, const struct vs_ev_mpi_type *event)
{
	struct vs_datatype *type;

	if (event->size < 0 || !vs_is_near(event->size) || !vs_is_near(event->extent) ||
	    vs_map_get(types, VS_KEY(event->type)))
		return;
	type = VS_NEW(struct vs_datatype);
	*type = (struct vs_datatype){ .refs = 1,
				      .id = event->type,
				      .basic = event->basic,
				      .size = event->size,
				      .extent = event->extent };
	vs_read_signature(type, event);
	vs_read_layout(type, event);
	vs_map_put(types, VS_KEY(event->type), type);
}

bool vs_types_apply(const struct vs_event *event, const struct vs_mark *at)
{
	struct vs_map *types = &vs_mpi(at->process)->types;

	if (event->id == VS_EV_mpi_type)
		add_type(types, &event->as.mpi_type);
	else if (event->id == VS_EV_mpi_type_free)
		vs_type_put(vs_map_take(types, VS_KEY(event->as.mpi_type_free.type)));
	else
		return false;
	return true;
}

void vs_types_clear(struct vs_process *process)
{
	vs_map_clear(&vs_mpi(process)->types, put_type);
}
