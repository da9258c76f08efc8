/*
 * Files. Every rank opens the POSIX file and moves its own bytes, in the call that starts the
 * access. A collective access then waits for the other ranks, so its data is there for all.
 */
#ifndef VS_TRANSPORT_MPI_IO_FILE_H
#define VS_TRANSPORT_MPI_IO_FILE_H

#include "transport/mpi/rma/window.h"

enum { VS_READ = 0, VS_WRITE = 1, VS_SHARED = 2, VS_ALL = 4, VS_SPLIT = 8 };

/* The filetype, repeated from `disp` on. All sizes are those in the file. */
struct vs_view {
	MPI_Offset disp;
	struct vs_type *etype, *filetype;
	const struct vs_datarep *datarep;
	MPI_Count unit; /* of offsets: the etype's bytes */
	MPI_Count size; /* the bytes of one filetype */
	MPI_Aint extent;
	struct vs_pieces pieces;
	MPI_Count *before; /* for each piece, the bytes of those before it */
};

struct vs_file {
	struct vs_object object;
	struct vs_comm *comm; /* NULL for MPI_FILE_NULL, which only has a handler */
	int fd, mode;
	char *path;
	bool is_atomic;
	struct vs_view view;
	MPI_Offset position;
	struct vs_counter shared_position;
	struct vs_request *split;
	struct vs_info *hints;
};

static inline int vs_check_open(const struct vs_file *file)
{
	return vs_check_found(file ? file->comm : NULL, MPI_ERR_FILE, "the file");
}

/* files.c */
void vs_predefine_null_file(void);
/* The error for `errno`. */
int vs_file_error(const char *doing, const char *path);

/* views.c */
void vs_start_view(struct vs_view *view);
void vs_clear_view(struct vs_view *view);
/* Where the view's byte of that number is, and how many follow it without a gap. */
struct vs_piece vs_piece_at(const struct vs_view *view, MPI_Count byte);
/* The offset of the first etype beyond the file's end. */
int vs_end_of_view(struct vs_file *file, MPI_Offset *offset);

/* datareps.c */
const struct vs_datarep *vs_datarep_named(const char *name);
const char *vs_name_of_datarep(const struct vs_datarep *datarep);
/* Whether data is in the file as it is packed. */
bool vs_is_unconverted(const struct vs_datarep *datarep, bool to_file);
/* A type that is laid out as this one is in a file. The caller releases it, even after an error. */
struct vs_type *vs_type_in_file(const struct vs_datarep *datarep, struct vs_type *type, int *error);
int vs_convert(const struct vs_datarep *datarep, bool to_file, struct vs_data data, char *bytes);

/* access.c: the form of the calls that begin a split collective. */
int vs_begin(struct vs_request *request, int error, struct vs_file *file);
int vs_check_seekable(const struct vs_file *file);

/* pointers.c: collective. Returns where this rank's `etypes` go, in the order of the ranks. */
MPI_Offset vs_take_in_order(struct vs_file *file, MPI_Offset etypes);
void vs_set_shared_position(struct vs_file *file, MPI_Offset position);

#endif
