/* For the cases that spawn two copies of their program. Those are ranks 2 and 3 of the verdict. */
#ifndef SPAWNING_H
#define SPAWNING_H

#include "job.h"

static int is_child;

/* Returns the intercommunicator between parents and children. */
static inline MPI_Comm start_family(char *program)
{
	MPI_Comm other;

	start();
	MPI_Comm_get_parent(&other);
	is_child = other != MPI_COMM_NULL;
	if (!is_child)
		MPI_Comm_spawn(program, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, WORLD, &other,
			       MPI_ERRCODES_IGNORE);
	return other;
}

/* The children connect to a port of their parents. */
static inline MPI_Comm connect_family(MPI_Comm other)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm made;

	if (!is_child && rank == 0) {
		MPI_Open_port(MPI_INFO_NULL, port);
		MPI_Send(port, sizeof(port), MPI_CHAR, 0, 0, other);
	} else if (rank == 0) {
		MPI_Recv(port, sizeof(port), MPI_CHAR, 0, 0, other, IGNORE);
	}
	if (is_child)
		MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &made);
	else
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &made);
	return made;
}

#endif
