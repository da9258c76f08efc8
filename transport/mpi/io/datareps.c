/* Data representations: how large each element is in a file, and how it gets there. */
#include "transport/mpi/library.h"

struct vs_datarep {
	char name[MPI_MAX_DATAREP_STRING];
	/* A NULL function leaves things as they are in memory. */
	MPI_Datarep_extent_function *measure;
	void *read, *write, *state;
	bool is_large;
	struct vs_datarep *next;
};

static int measure_external(MPI_Datatype type, MPI_Aint *extent, void *state)
{
	*extent = vs_external_size(vs_type_of(type));
	return MPI_SUCCESS;
}

static struct vs_datarep external = { "external32", .measure = measure_external };
static struct vs_datarep internal = { "internal", .next = &external };
static struct vs_datarep native = { "native", .next = &internal }, *all = &native;

const struct vs_datarep *vs_datarep_named(const char *name)
{
	const struct vs_datarep *datarep = all;

	while (datarep && strcasecmp(datarep->name, name))
		datarep = datarep->next;
	return datarep;
}

const char *vs_name_of_datarep(const struct vs_datarep *datarep)
{
	return datarep->name;
}

int vs_mpi_register_datarep(bool is_large, const char *name, void *read, void *write,
			    MPI_Datarep_extent_function *measure, void *state)
{
	struct vs_datarep *datarep;

	if (!*name || strlen(name) >= MPI_MAX_DATAREP_STRING || !measure)
		return vs_fail(MPI_ERR_ARG,
			       "it needs a name of 1 to %d characters, and a function for extents",
			       MPI_MAX_DATAREP_STRING - 1);
	if (vs_datarep_named(name))
		return vs_fail(MPI_ERR_DUP_DATAREP, "'%s' is there already", name);
	datarep = VS_NEW(struct vs_datarep);
	*datarep = (struct vs_datarep){ "", measure, read, write, state, is_large, all };
	all = datarep;
	return vs_give_text(datarep->name, sizeof(datarep->name), name, NULL);
}

bool vs_is_unconverted(const struct vs_datarep *datarep, bool to_file)
{
	return datarep != &external && !(to_file ? datarep->write : datarep->read);
}

static struct vs_type *element_in_file(const struct vs_datarep *datarep, struct vs_type *type,
				       int *error)
{
	MPI_Aint extent = 0;

	if (datarep->measure(type->object.handle, &extent, datarep->state) || extent <= 0)
		*error = vs_fail(MPI_ERR_CONVERSION, "'%s' gives no extent for %s", datarep->name,
				 type->name);
	return vs_new_run((struct vs_run){
		.count = 1, .length = MAX(extent, 0), .type = vs_type_of(MPI_BYTE) });
}

/* Places that were given in items grow and shrink with the items. Those in bytes stay. */
static MPI_Aint rescale(const struct vs_type *type, const struct vs_type *item, MPI_Aint bytes)
{
	MPI_Aint before = vs_extent(type->runs->type);

	return type->counts_in_items && before ? bytes / before * vs_extent(item) : bytes;
}

struct vs_type *vs_type_in_file(const struct vs_datarep *datarep, struct vs_type *type, int *error)
{
	struct vs_run *runs;
	struct vs_type *made;

	if (!datarep->measure || !type->size)
		return vs_hold(type);
	if (type == type->base)
		return element_in_file(datarep, type, error);
	runs = vs_new((size_t)type->run_count, sizeof(*runs));
	for (MPI_Count i = 0; i < type->run_count; i++) {
		struct vs_run run = type->runs[i];
		struct vs_type *item = i && run.type == type->runs[i - 1].type
					       ? vs_hold(runs[i - 1].type)
					       : vs_type_in_file(datarep, run.type, error);

		runs[i] = (struct vs_run){ rescale(type, item, run.offset),
					   rescale(type, item, run.stride), run.count, run.length,
					   item };
	}
	made = vs_new_type(runs, type->run_count);
	if (type->sets_bounds)
		vs_set_bounds(made, rescale(type, runs->type, type->lb),
			      rescale(type, runs->type, vs_extent(type)));
	for (MPI_Count i = 0; i < type->run_count; i++)
		vs_release(runs[i].type);
	return made;
}

int vs_convert(const struct vs_datarep *datarep, bool to_file, struct vs_data data, char *bytes)
{
	void *function = to_file ? datarep->write : datarep->read;
	MPI_Count elements = data.count * data.type->elements;
	MPI_Datatype type = data.type->object.handle;
	int error;

	if (datarep == &external)
		return to_file ? vs_mpi_pack_external(external.name, data, bytes, LONG_MAX,
						      &(MPI_Aint){ 0 })
			       : vs_mpi_unpack_external(external.name, bytes, LONG_MAX,
							&(MPI_Aint){ 0 }, data);
	if (!datarep->is_large && elements > INT_MAX)
		return vs_fail(MPI_ERR_VALUE_TOO_LARGE, "'%s' cannot convert %ld elements",
			       datarep->name, elements);
	if (datarep->is_large)
		error = ((MPI_Datarep_conversion_function_c *)function)(data.at, type, elements,
									bytes, 0, datarep->state);
	else
		error = ((MPI_Datarep_conversion_function *)function)(data.at, type, (int)elements,
								      bytes, 0, datarep->state);
	return error ? vs_fail(MPI_ERR_CONVERSION, "a function of '%s' returned %d", datarep->name,
			       error)
		     : MPI_SUCCESS;
}
