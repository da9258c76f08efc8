/* The launcher starts the children with the name of a port, to which they connect as they start. */
#include "base/search_paths.h"
#include "transport/mpi/library.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static MPI_Comm parent = MPI_COMM_NULL;

int vs_join_parent(void)
{
	if (!*vs_boot.parent_port)
		return MPI_SUCCESS;
	return vs_connect(vs_boot.parent_port, INFINITY, 0, vs_comm_of(MPI_COMM_WORLD), &parent)
		       ?: vs_mpi_comm_set_name(vs_comm_of(parent), "MPI_COMM_PARENT");
}

void vs_forget_if_parent(MPI_Comm handle)
{
	if (handle == parent)
		parent = MPI_COMM_NULL;
}

int vs_mpi_comm_get_parent(MPI_Comm *handle)
{
	*handle = parent;
	return MPI_SUCCESS;
}

struct order {
	int count;
	char *const *commands, **const *arguments;
	const int *processes;
	const MPI_Info *infos;
};

static int check_order(const struct order *order)
{
	if (order->count < 1 || !order->commands || !order->processes || !order->infos)
		return vs_fail(MPI_ERR_ARG, "no program is given");
	for (int i = 0; i < order->count; i++)
		if (!order->commands[i] || !*order->commands[i] || order->processes[i] < 1)
			return vs_fail(
				MPI_ERR_ARG,
				"program %d needs a command, and a number of processes above 0", i);
	if (!vs_boot.launcher)
		return vs_fail(MPI_ERR_SPAWN, "only a launcher can start processes; run this one "
					      "under verbscope-mpirun -n 1");
	return MPI_SUCCESS;
}

static bool is_in(const char *folder, const char *command)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", *command == '/' ? "" : folder, command);
	return vs_is_program(path);
}

/* Hydra reports a program that is not there only to the user. It starts where the job did. */
static int find_program(struct vs_program *program, const char *command, const char *here)
{
	const char *start = vs_hint(vs_info_of(MPI_INFO_ENV), "wdir") ?: here;
	char found[PATH_MAX];

	if (program->host || program->hostfile || is_in(program->wdir ?: start, command) ||
	    (!strchr(command, '/') && vs_search_path(command, found)))
		return MPI_SUCCESS;
	if (program->wdir || !is_in(here, command))
		return vs_fail(MPI_ERR_SPAWN, "%s: no such program", command);
	program->wdir = here;
	return MPI_SUCCESS;
}

static int launch(const struct order *order, const char *port)
{
	struct vs_program *programs = vs_new((size_t)order->count, sizeof(*programs));
	char here[PATH_MAX];
	const char *refusal;
	int error = getcwd(here, sizeof(here))
			    ? MPI_SUCCESS
			    : vs_fail(MPI_ERR_SPAWN, "the current folder is gone: %m");

	for (int i = 0; i < order->count; i++) {
		const struct vs_info *info = vs_info_of(order->infos[i]);
		char *command;

		programs[i] = (struct vs_program){
			order->commands[i],	   order->arguments ? order->arguments[i] : NULL,
			order->processes[i],	   vs_hint(info, "host") ?: vs_hint(info, "hosts"),
			vs_hint(info, "hostfile"), vs_hint(info, "wdir"),
			vs_hint(info, "path")
		};
		command = vs_command_of(&programs[i]);
		error = error ?: find_program(&programs[i], command, here);
		free(command);
	}
	refusal = error ? NULL : vs_boot.launcher->spawn(programs, order->count, port);
	free(programs);
	return refusal ? vs_fail(MPI_ERR_SPAWN, "the launcher cannot start %s: %s",
				 *order->commands, refusal)
		       : error;
}

int vs_mpi_comm_spawn_multiple(int count, char **commands, char ***arguments, const int *processes,
			       const MPI_Info *infos, int root, struct vs_comm *comm,
			       MPI_Comm *handle, int *codes)
{
	struct order order = { count, commands, arguments, processes, infos };
	char port[MPI_MAX_PORT_NAME] = "";
	int error = vs_check_inter(comm, false), wanted = 0;

	if (error)
		return error;
	if (comm->rank == root)
		error = check_order(&order);
	if (comm->rank == root && !error) {
		for (int i = 0; i < count; i++)
			wanted += processes[i];
		error = vs_mpi_open_port(NULL, port) ?: launch(&order, port);
	}
	error = vs_accept(error, port, root, comm, handle);
	if (*port)
		vs_mpi_close_port(port);
	for (int i = 0; codes && i < (error ? wanted : vs_comm_of(*handle)->peers->size); i++)
		codes[i] = error;
	return error;
}

int vs_mpi_comm_spawn(const char *command, char **arguments, int processes, struct vs_info *info,
		      int root, struct vs_comm *comm, MPI_Comm *handle, int *codes)
{
	return vs_mpi_comm_spawn_multiple(
		1, (char **)&command, &arguments, &processes,
		&(MPI_Info){ info ? ((struct vs_object *)info)->handle : MPI_INFO_NULL }, root,
		comm, handle, codes);
}
