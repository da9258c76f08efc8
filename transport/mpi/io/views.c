/* Views: which of a file's bytes a rank sees, and in what order. */
#include "transport/mpi/library.h"

/* ROMIO gives the same class. */
static int check_order(struct vs_pieces pieces, bool may_overlap, const char *what)
{
	MPI_Aint least = 0;

	for (const struct vs_piece *piece = pieces.at; piece < pieces.at + pieces.count; piece++) {
		if (piece->offset < least)
			return vs_fail(MPI_ERR_IO, "the %s %s at byte %ld", what,
				       piece->offset < 0 ? "is negative"
				       : may_overlap	 ? "goes back"
							 : "goes back or overlaps",
				       piece->offset);
		least = piece->offset + (may_overlap ? 0 : piece->bytes);
	}
	return MPI_SUCCESS;
}

static int lay_out(struct vs_view *view, bool may_overlap)
{
	int error = MPI_SUCCESS;
	struct vs_type *etype = vs_type_in_file(view->datarep, view->etype, &error);
	struct vs_type *filetype = vs_type_in_file(view->datarep, view->filetype, &error);
	struct vs_pieces unit = vs_pieces_of((struct vs_data){ NULL, 1, etype }, etype->size);

	vs_hold(view->etype);
	vs_hold(view->filetype);
	view->unit = etype->size;
	view->size = filetype->size;
	view->extent = vs_extent(filetype);
	view->pieces = vs_pieces_of((struct vs_data){ NULL, 1, filetype }, view->size);
	view->before = vs_new(view->pieces.count, sizeof(*view->before));
	for (size_t i = 1; i < view->pieces.count; i++)
		view->before[i] = view->before[i - 1] + view->pieces.at[i - 1].bytes;
	error = error ?: check_order(unit, may_overlap, "etype") ?: check_order(view->pieces, may_overlap, "filetype");
	free(unit.at);
	if (!error && (view->unit ? view->size % view->unit : view->size))
		error = vs_fail(MPI_ERR_TYPE,
				"the filetype's %ld bytes are not made of etypes of %ld",
				view->size, view->unit);
	if (!error && view->size && view->extent < 0)
		error = vs_fail(MPI_ERR_TYPE, "the filetype has a negative extent");
	vs_release(etype);
	vs_release(filetype);
	return error;
}

void vs_start_view(struct vs_view *view)
{
	*view = (struct vs_view){ 0, vs_type_of(MPI_BYTE), vs_type_of(MPI_BYTE),
				  .datarep = vs_datarep_named("native") };
	lay_out(view, false);
}

void vs_clear_view(struct vs_view *view)
{
	vs_release(view->etype);
	vs_release(view->filetype);
	free(view->pieces.at);
	free(view->before);
}

struct vs_piece vs_piece_at(const struct vs_view *view, MPI_Count byte)
{
	const struct vs_piece *pieces = view->pieces.at;
	size_t low = 0, high = view->pieces.count;
	MPI_Count within;

	if (!view->size || (high == 1 && view->size == view->extent))
		return (struct vs_piece){ view->disp + (view->size ? pieces->offset + byte : 0),
					  LONG_MAX };
	within = byte % view->size;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(view->before[middle] <= within ? &low : &high) = middle;
	}
	within -= view->before[low];
	return (struct vs_piece){ view->disp + byte / view->size * view->extent +
					  pieces[low].offset + within,
				  pieces[low].bytes - within };
}

int vs_end_of_view(struct vs_file *file, MPI_Offset *offset)
{
	const struct vs_view *view = &file->view;
	MPI_Offset size = 0, low = 0, high;
	int error = vs_mpi_file_get_size(file, &size);

	high = view->size && view->extent ? (size / view->extent + 1) * (view->size / view->unit)
					  : 0;
	while (low < high) {
		MPI_Offset middle = low + (high - low) / 2;

		if (vs_piece_at(view, middle * view->unit).offset < size)
			low = middle + 1;
		else
			high = middle;
	}
	*offset = low;
	return error;
}

static int check_view(struct vs_file *file, struct vs_view *view, const char *datarep)
{
	bool is_sequential = file->mode & MPI_MODE_SEQUENTIAL;

	if (!view->datarep)
		return vs_fail(MPI_ERR_UNSUPPORTED_DATAREP, "there is no data representation '%s'",
			       datarep);
	if (file->split)
		return vs_fail(MPI_ERR_IO, "a split collective has begun, and not ended");
	if (is_sequential != (view->disp == MPI_DISPLACEMENT_CURRENT))
		return vs_fail(MPI_ERR_ARG,
			       "MPI_DISPLACEMENT_CURRENT and MPI_MODE_SEQUENTIAL need each other");
	if (is_sequential)
		vs_mpi_file_get_byte_offset(file, vs_add_to_counter(&file->shared_position, 0),
					    &view->disp);
	return view->disp < 0 ? vs_fail(MPI_ERR_ARG, "disp is negative: %ld", view->disp)
			      : MPI_SUCCESS;
}

int vs_mpi_file_set_view(struct vs_file *file, MPI_Offset disp, struct vs_type *etype,
			 struct vs_type *filetype, const char *datarep, struct vs_info *info)
{
	struct vs_view view = { disp, etype, filetype, .datarep = vs_datarep_named(datarep) };
	int error;

	if (file->mode & MPI_MODE_SEQUENTIAL)
		vs_meet(file->comm, VS_FILE_ACCESS);
	error = check_view(file, &view, datarep);
	if (error)
		view = (struct vs_view){ 0 };
	error = vs_agree_on(file->comm, error ?: lay_out(&view, file->mode & MPI_MODE_RDONLY),
			    vs_tag_of(datarep), "the data representation");
	vs_clear_view(error ? &view : &file->view);
	if (error)
		return error;
	file->view = view;
	file->position = 0;
	vs_set_shared_position(file, 0);
	return MPI_SUCCESS;
}

int vs_mpi_file_get_view(struct vs_file *file, MPI_Offset *disp, MPI_Datatype *etype,
			 MPI_Datatype *filetype, char *datarep)
{
	*disp = file->view.disp;
	*etype = vs_type_handle(file->view.etype);
	*filetype = vs_type_handle(file->view.filetype);
	return vs_give_text(datarep, MPI_MAX_DATAREP_STRING, vs_name_of_datarep(file->view.datarep),
			    NULL);
}

int vs_mpi_file_get_byte_offset(struct vs_file *file, MPI_Offset offset, MPI_Offset *byte)
{
	if (offset < 0)
		return vs_fail(MPI_ERR_ARG, "the offset is negative: %ld", offset);
	*byte = vs_piece_at(&file->view, offset * file->view.unit).offset;
	return MPI_SUCCESS;
}

int vs_mpi_file_get_type_extent(struct vs_file *file, struct vs_type *type, MPI_Aint *extent)
{
	int error = MPI_SUCCESS;
	struct vs_type *in_file = vs_type_in_file(file->view.datarep, type, &error);

	*extent = vs_extent(in_file);
	vs_release(in_file);
	return error;
}
