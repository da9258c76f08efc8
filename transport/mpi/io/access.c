/* Reads and writes, in all their forms. */
#include "transport/mpi/library.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* An access, by the view's bytes. */
struct move {
	struct vs_file *file;
	bool writes;
	MPI_Count first, bytes;
	MPI_Count done;
};

int vs_check_seekable(const struct vs_file *file)
{
	if (file->mode & MPI_MODE_SEQUENTIAL)
		return vs_fail(MPI_ERR_UNSUPPORTED_OPERATION,
			       "MPI_MODE_SEQUENTIAL allows only the shared pointer");
	return MPI_SUCCESS;
}

/* A read ends at the end of the file. */
static int move_pieces(struct move *move, char *bytes)
{
	while (move->done < move->bytes) {
		struct vs_piece piece = vs_piece_at(&move->file->view, move->first + move->done);
		size_t wanted = (size_t)MIN(piece.bytes, move->bytes - move->done);
		ssize_t moved = TEMP_FAILURE_RETRY(
			move->writes
				? pwrite(move->file->fd, bytes + move->done, wanted, piece.offset)
				: pread(move->file->fd, bytes + move->done, wanted, piece.offset));

		if (moved < 0)
			return vs_file_error(move->writes ? "write" : "read", move->file->path);
		if (!moved)
			break;
		move->done += moved;
	}
	return MPI_SUCCESS;
}

/* In atomic mode. It is the whole file's lock, as a view's pieces may be many and far apart. */
static int set_lock(const struct move *move, short type)
{
	if (!move->file->is_atomic || !TEMP_FAILURE_RETRY(fcntl(move->file->fd, F_OFD_SETLKW,
								&(struct flock){ .l_type = type })))
		return MPI_SUCCESS;
	return vs_file_error("lock", move->file->path);
}

static int move_bytes(struct move *move, char *bytes)
{
	int error = set_lock(move, move->writes ? F_WRLCK : F_RDLCK) ?: move_pieces(move, bytes);

	return set_lock(move, F_UNLCK) ?: error;
}

static MPI_Count size_in_file(const struct vs_datarep *datarep, struct vs_type *type, int *error)
{
	struct vs_type *in_file = vs_type_in_file(datarep, type, error);
	MPI_Count size = in_file->size;

	vs_release(in_file);
	return size;
}

/* What is left of the bytes that were read. */
struct input {
	const struct vs_datarep *datarep;
	char *at;
	MPI_Count left;
	int error;
};

/*
 * An item has `each` bytes in the file. That may end inside one, whose parts are then taken one by
 * one. Returns the bytes filled.
 */
static MPI_Count convert_input(struct input *input, struct vs_data data, MPI_Count each)
{
	struct vs_type *type = data.type;
	MPI_Count whole = each && type->object.handle ? MIN(data.count, input->left / each) : 0,
		  filled = whole * type->size;

	if (whole)
		input->error = input->error
				       ?: vs_convert(input->datarep, false,
						     vs_slice(data, 0, whole), input->at);
	input->at += whole * each;
	input->left -= whole * each;
	if (each && whole < data.count && type == type->base)
		input->left = 0;
	for (MPI_Count item = whole; item < data.count && each && input->left; item++)
		for (const struct vs_run *run = type->runs; run < type->runs + type->run_count;
		     run++)
			for (MPI_Count i = 0; i < run->count && input->left; i++)
				filled += convert_input(
					input,
					(struct vs_data){ vs_offset(vs_slice(data, item, 1).at,
								    run->offset + i * run->stride),
							  run->length, run->type },
					size_in_file(input->datarep, run->type, &input->error));
	return filled;
}

/* Leaves in `done` how many bytes of `data` were moved. */
static int move_data(struct move *move, struct vs_data data)
{
	const struct vs_datarep *datarep = move->file->view.datarep;
	bool is_unconverted = vs_is_unconverted(datarep, move->writes);
	int error = MPI_SUCCESS;
	char *bytes;

	if (is_unconverted && move->bytes != vs_size(data))
		return vs_fail(MPI_ERR_CONVERSION,
			       "'%s' changes sizes, and has no function for that",
			       vs_name_of_datarep(datarep));
	if (is_unconverted && vs_is_flat(data))
		return move_bytes(move, vs_first_byte(data));
	bytes = vs_resize(NULL, (size_t)move->bytes, 1);
	if (move->writes && is_unconverted)
		vs_pack(data, bytes);
	else if (move->writes)
		error = vs_convert(datarep, true, data, bytes);
	error = error ?: move_bytes(move, bytes);
	if (!move->writes && is_unconverted) {
		vs_unpack(bytes, move->done, data);
	} else if (!move->writes) {
		struct input input = { datarep, bytes, move->done, error };

		move->done = convert_input(&input, data, move->bytes / data.count);
		error = input.error;
	} else if (!is_unconverted) {
		move->done = move->done / (move->bytes / data.count) * data.type->size;
	}
	free(bytes);
	return error;
}

/* Gives the size of the data in the file. */
static int check_access(int how, const struct vs_file *file, struct vs_data data, MPI_Count *bytes)
{
	const struct vs_view *view = &file->view;
	int error = how & VS_SHARED ? MPI_SUCCESS : vs_check_seekable(file);

	*bytes = data.count * size_in_file(view->datarep, data.type, &error);
	if (how & VS_WRITE && file->mode & MPI_MODE_RDONLY)
		return vs_fail(MPI_ERR_READ_ONLY, "%s is open only to read", file->path);
	if (!(how & VS_WRITE) && file->mode & MPI_MODE_WRONLY)
		return vs_fail(MPI_ERR_ACCESS, "%s is open only to write", file->path);
	if (!error && *bytes && view->unit && *bytes % view->unit)
		return vs_fail(MPI_ERR_IO, "%ld bytes are no whole number of etypes of %ld", *bytes,
			       view->unit);
	return error;
}

static MPI_Offset take_position(int how, struct vs_file *file, MPI_Offset etypes)
{
	if (how & VS_SHARED)
		return how & VS_ALL ? vs_take_in_order(file, etypes)
				    : vs_add_to_counter(&file->shared_position, etypes);
	file->position += etypes;
	return file->position - etypes;
}

/* A collective's error goes into its status, so that it still ends for the other ranks. */
static int access_file(struct vs_request *request, int how, struct vs_file *file,
		       const MPI_Offset *offset, struct vs_data data)
{
	struct move move = { file, .writes = how & VS_WRITE };
	MPI_Count unit = file->view.unit ?: 1;
	int error = check_access(how, file, data, &move.bytes);
	MPI_Offset position;

	if (how & VS_SPLIT && file->split)
		return vs_fail(MPI_ERR_IO, "another split collective has begun, and not ended");
	position = offset ? *offset : take_position(how, file, error ? 0 : move.bytes / unit);
	if (!error && (__builtin_mul_overflow(position, unit, &move.first) || position < 0))
		error = vs_fail(MPI_ERR_ARG, "the offset is %ld", position);
	if (error && !(how & VS_ALL))
		return error;
	request->status.MPI_ERROR = error
					    ?: move.bytes && file->view.size
					       ? move_data(&move, data)
					       : MPI_SUCCESS;
	vs_set_bytes(&request->status, move.done);
	if (how & VS_ALL)
		vs_plan_barrier(vs_plan(request, file->comm, VS_FILE_ACCESS));
	else
		vs_describe_done(request);
	return MPI_SUCCESS;
}

int vs_mpi_file_access(struct vs_request *request, int how, struct vs_file *file,
		       struct vs_data data)
{
	return access_file(request, how, file, NULL, data);
}

int vs_mpi_file_access_at(struct vs_request *request, int how, struct vs_file *file,
			  MPI_Offset offset, struct vs_data data)
{
	return access_file(request, how, file, &offset, data);
}

int vs_begin(struct vs_request *request, int error, struct vs_file *file)
{
	if (error)
		return vs_run(request, error, MPI_STATUS_IGNORE);
	file->split = request;
	return vs_start(request);
}

int vs_mpi_file_end(struct vs_file *file, const void *buffer, MPI_Status *status)
{
	struct vs_request *request = file->split;

	file->split = NULL;
	return request ? vs_finish(request, status)
		       : vs_fail(MPI_ERR_IO, "no split collective has begun");
}
