/* A file's life, its size, and the calls that only ask about one. */
#include "transport/mpi/library.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACCESS_MODES (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR)
#define OTHER_MODES \
	(MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN | \
	 MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND)

static const char *const hints[] = { "file_perm", NULL, NULL };

void vs_predefine_null_file(void)
{
	static struct vs_file null;

	null.object.handler = vs_handler_of(MPI_ERRORS_RETURN);
	vs_predefine(&null.object, VS_FILE, (vs_handle)MPI_FILE_NULL);
}

static int class_of_errno(void)
{
	switch (errno) {
	case ENOENT:
		return MPI_ERR_NO_SUCH_FILE;
	case EEXIST:
		return MPI_ERR_FILE_EXISTS;
	case EACCES:
	case EPERM:
		return MPI_ERR_ACCESS;
	case EROFS:
		return MPI_ERR_READ_ONLY;
	case ENOSPC:
		return MPI_ERR_NO_SPACE;
	case EDQUOT:
		return MPI_ERR_QUOTA;
	case EBUSY:
	case ETXTBSY:
		return MPI_ERR_FILE_IN_USE;
	case ENAMETOOLONG:
	case ENOTDIR:
	case EISDIR:
	case ELOOP:
		return MPI_ERR_BAD_FILE;
	default:
		return MPI_ERR_IO;
	}
}

int vs_file_error(const char *doing, const char *path)
{
	return vs_fail(class_of_errno(), "cannot %s %s: %s", doing, path, strerror(errno));
}

/* Programs for MPICH may name a driver, as in "lustre:/scratch/out". */
static const char *path_of(const char *name)
{
	static const char *const drivers[] = {
		"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"
	};

	for (size_t i = 0; i < VS_COUNT(drivers); i++)
		if (!strncasecmp(name, drivers[i], strlen(drivers[i])))
			return name + strlen(drivers[i]);
	return name;
}

static int check_mode(int mode)
{
	int access = mode & ACCESS_MODES;

	if (!access || !powerof2(access) || mode & ~(ACCESS_MODES | OTHER_MODES))
		return vs_fail(MPI_ERR_AMODE,
			       "%d does not have just one of MPI_MODE_RDONLY, _WRONLY and _RDWR",
			       mode);
	if (access == MPI_MODE_RDONLY && mode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
		return vs_fail(MPI_ERR_AMODE, "MPI_MODE_RDONLY cannot create a file");
	if (access == MPI_MODE_RDWR && mode & MPI_MODE_SEQUENTIAL)
		return vs_fail(MPI_ERR_AMODE, "MPI_MODE_SEQUENTIAL cannot both read and write");
	return MPI_SUCCESS;
}

static int open_here(struct vs_file *file, const char *path, bool may_create)
{
	const char *permissions = vs_hint(file->hints, "file_perm");
	int mode = file->mode, flags = mode & MPI_MODE_RDWR	? O_RDWR
				       : mode & MPI_MODE_WRONLY ? O_WRONLY
								: O_RDONLY;
	struct stat status;

	if (may_create && mode & MPI_MODE_CREATE)
		flags |= O_CREAT | (mode & MPI_MODE_EXCL ? O_EXCL : 0);
	file->fd = open(path, flags | O_CLOEXEC,
			permissions ? (mode_t)strtol(permissions, NULL, 8) : DEFFILEMODE);
	if (file->fd < 0 || fstat(file->fd, &status) ||
	    (S_ISDIR(status.st_mode) && (errno = EISDIR)))
		return vs_file_error("open", path);
	/* The program may change its folder before the file is deleted. */
	file->path = realpath(path, NULL) ?: strdup(path);
	file->position = mode & MPI_MODE_APPEND ? status.st_size : 0;
	return file->path ? MPI_SUCCESS : vs_file_error("open", path);
}

static void destroy(void *object)
{
	struct vs_file *file = object;

	if (file->fd >= 0)
		close(file->fd);
	vs_clear_view(&file->view);
	vs_release(file->hints);
	vs_release(file->comm);
	free(file->path);
	free(file);
}

/* Rank 0 goes first, so that only one makes the file. */
static int open_everywhere(struct vs_file *file, const char *path)
{
	bool is_first = !file->comm->rank;
	int error = vs_agree_on(file->comm, check_mode(file->mode), file->mode, "amode");

	error = error ?: vs_agree(file->comm, is_first ? open_here(file, path, true) : MPI_SUCCESS);
	error = error
			?: vs_agree(file->comm,
				    is_first ? MPI_SUCCESS : open_here(file, path, false));
	return error ?: vs_open_counter(&file->shared_position, file->comm, file->position);
}

int vs_mpi_file_open(struct vs_comm *comm, const char *name, int mode, struct vs_info *info,
		     MPI_File *handle)
{
	int error = vs_check_inter(comm, false);
	struct vs_file *file;

	*handle = MPI_FILE_NULL;
	if (error)
		return error;
	file = VS_NEW(struct vs_file);
	*file = (struct vs_file){ { .references = 1,
				    .destroy = destroy,
				    .handler = vs_hold(vs_file_of(MPI_FILE_NULL)->object.handler) },
				  vs_private_copy(comm),
				  .fd = -1,
				  .mode = mode };
	vs_start_view(&file->view);
	vs_take_hints(&file->hints, hints, info);
	error = open_everywhere(file, path_of(name));
	if (error) {
		vs_close_counter(&file->shared_position);
		vs_release(file);
		return error;
	}
	*handle = vs_publish(&file->object, VS_FILE);
	return MPI_SUCCESS;
}

int vs_mpi_file_close(MPI_File *handle)
{
	struct vs_file *file = vs_file_of((vs_handle)*handle);
	int error = vs_check_open(file);

	if (error || !file)
		return error;
	error = close(file->fd) ? vs_file_error("close", file->path) : MPI_SUCCESS;
	file->fd = -1;
	vs_meet(file->comm, VS_ENDING);
	if (file->mode & MPI_MODE_DELETE_ON_CLOSE)
		error = vs_agree(file->comm, error
						     ?: file->comm->rank
							? MPI_SUCCESS
							: vs_mpi_file_delete(file->path, NULL));
	vs_close_counter(&file->shared_position);
	vs_release(file->split);
	file->split = NULL;
	*handle = MPI_FILE_NULL;
	/* After an error it is kept, for its handler. */
	if (error)
		vs_blame(file);
	else
		vs_release(file);
	return error;
}

int vs_mpi_file_delete(const char *name, struct vs_info *info)
{
	return unlink(path_of(name)) ? vs_file_error("delete", name) : MPI_SUCCESS;
}

int vs_mpi_file_sync(struct vs_file *file)
{
	bool fails = !(file->mode & MPI_MODE_RDONLY) && fsync(file->fd) && errno != EINVAL;

	return vs_agree(file->comm, fails ? vs_file_error("sync", file->path) : MPI_SUCCESS);
}

static int resize_here(struct vs_file *file, bool only_grows, MPI_Offset size)
{
	if (only_grows ? size && (errno = posix_fallocate(file->fd, 0, size))
		       : ftruncate(file->fd, size))
		return vs_file_error("resize", file->path);
	return MPI_SUCCESS;
}

int vs_mpi_file_resize(bool only_grows, struct vs_file *file, MPI_Offset size)
{
	int error = size < 0 ? vs_fail(MPI_ERR_ARG, "the size is negative: %ld", size)
		    : file->mode & MPI_MODE_RDONLY
			    ? vs_fail(MPI_ERR_READ_ONLY, "%s is open only to read", file->path)
			    : vs_check_seekable(file);

	return vs_agree_on(file->comm, error, size, "the size")
		       ?: vs_agree(file->comm, file->comm->rank
						       ? MPI_SUCCESS
						       : resize_here(file, only_grows, size));
}

int vs_mpi_file_get_size(struct vs_file *file, MPI_Offset *size)
{
	struct stat status;

	if (fstat(file->fd, &status))
		return vs_file_error("measure", file->path);
	*size = status.st_size;
	return MPI_SUCCESS;
}

int vs_mpi_file_get_group(struct vs_file *file, MPI_Group *handle)
{
	return vs_mpi_comm_group(file->comm, handle);
}

int vs_mpi_file_get_amode(struct vs_file *file, int *mode)
{
	*mode = file->mode;
	return MPI_SUCCESS;
}

/* The one hint that is in use matters only as the file is made. */
int vs_mpi_file_set_info(struct vs_file *file, struct vs_info *info)
{
	return MPI_SUCCESS;
}

int vs_mpi_file_get_info(struct vs_file *file, MPI_Info *handle)
{
	return vs_give_hints(file->hints, hints, handle);
}

int vs_mpi_file_set_atomicity(struct vs_file *file, int is_atomic)
{
	int error = vs_agree_on(file->comm, MPI_SUCCESS, !!is_atomic, "the flag");

	if (!error)
		file->is_atomic = is_atomic;
	return error;
}

int vs_mpi_file_get_atomicity(struct vs_file *file, int *is_atomic)
{
	*is_atomic = file->is_atomic;
	return MPI_SUCCESS;
}
