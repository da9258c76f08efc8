/* Jobs that meet: spawned ones, and those of two launchers. */
#include "tests/mpi/jobs/strain/strain.h"

#include <unistd.h>

enum { BYTES = 40000 };

/* Every pair trades a long message, and all add to one window. */
static void work_together(MPI_Comm inter, bool is_second)
{
	static uint64_t out[BYTES / 8], in[BYTES / 8];
	int rank, size, *sum;
	MPI_Comm all;
	MPI_Win win;

	MPI_Intercomm_merge(inter, is_second, &all);
	rank = rank_in(all);
	size = size_of(all);
	for (int distance = 1; distance < size; distance++) {
		int from = (rank + size - distance) % size;

		MPI_Sendrecv(fill(out, BYTES, (uint64_t)rank), BYTES, MPI_BYTE,
			     (rank + distance) % size, 0, in, BYTES, MPI_BYTE, from, 0, all,
			     MPI_STATUS_IGNORE);
		CHECK(holds(in, BYTES, (uint64_t)from));
	}
	MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, all, &sum, &win);
	*sum = 0;
	MPI_Win_fence(0, win);
	MPI_Accumulate(&rank, 1, MPI_INT, size - 1, 0, 1, MPI_INT, MPI_SUM, win);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
	CHECK(rank < size - 1 || *sum == size * (size - 1) / 2);
	MPI_Win_free(&win);
	MPI_Comm_disconnect(&all);
}

/* The first child has no arguments. The second has the name of a service. */
void be_child(MPI_Comm parent, char **arguments)
{
	char port[MPI_MAX_PORT_NAME];
	MPI_Comm line;
	int *number, has;

	MPI_Comm_get_attr(WORLD, MPI_APPNUM, &number, &has);
	CHECK(*number == rank_in(WORLD) && !*arguments == !*number);
	if (*arguments)
		MPI_Lookup_name(*arguments, MPI_INFO_NULL, port);
	MPI_Comm_connect(port, MPI_INFO_NULL, 1, WORLD, &line);
	work_together(line, true);
	MPI_Comm_disconnect(&line);
	MPI_Comm_disconnect(&parent);
	MPI_Comm_get_parent(&parent);
	CHECK(parent == MPI_COMM_NULL);
}

/* The children of one round end while their parents go on. */
void family(long rounds)
{
	char port[MPI_MAX_PORT_NAME], service[] = "a name = with spaces";
	MPI_Comm children, line;
	int codes[2] = { -1, -1 };

	if (!rank_in(WORLD)) {
		MPI_Open_port(MPI_INFO_NULL, port);
		MPI_Publish_name(service, MPI_INFO_NULL, port);
	}
	for (long round = 0; round < rounds; round++) {
		MPI_Comm_spawn_multiple(
			2, (char *[]){ program, program },
			(char **[]){ (char *[]){ NULL }, (char *[]){ service, NULL } },
			(int[]){ 1, 1 }, (MPI_Info[]){ MPI_INFO_NULL, MPI_INFO_NULL }, 0, WORLD,
			&children, codes);
		CHECK(!codes[0] && !codes[1]);
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &line);
		work_together(line, false);
		MPI_Comm_disconnect(&line);
		MPI_Comm_disconnect(&children);
	}
	if (!rank_in(WORLD)) {
		MPI_Unpublish_name(service, MPI_INFO_NULL, port);
		MPI_Close_port(port);
	}
}

static void check_refusals(void)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm comm, line;
	MPI_Info soon;
	int class;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	MPI_Error_class(MPI_Comm_connect("tcp://elsewhere", MPI_INFO_NULL, 0, comm, &line), &class);
	CHECK(class == MPI_ERR_PORT && line == MPI_COMM_NULL);
	MPI_Error_class(MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, comm, &line,
				       MPI_ERRCODES_IGNORE),
			&class);
	CHECK(class == MPI_ERR_SPAWN);
	MPI_Open_port(MPI_INFO_NULL, port);
	MPI_Info_create(&soon);
	MPI_Info_set(soon, "timeout", "0.1");
	MPI_Error_class(MPI_Comm_connect(port, soon, 0, comm, &line), &class);
	CHECK(class == MPI_ERR_PORT);
	MPI_Info_free(&soon);
	MPI_Close_port(port);
	MPI_Comm_free(&comm);
}

/* The server, 0, leaves its port in a file for the client, 1. They end without a disconnect. */
void strangers(long is_client)
{
	char port[MPI_MAX_PORT_NAME + 1] = "";
	FILE *file = NULL;
	MPI_Comm line;

	if (!rank_in(WORLD) && !is_client) {
		MPI_Open_port(MPI_INFO_NULL, port);
		CHECK((file = fopen("port.new", "w")) && fprintf(file, "%s\n", port) > 0 &&
		      !fclose(file));
		CHECK(!rename("port.new", "port"));
	} else if (!rank_in(WORLD)) {
		while (!(file = fopen("port", "r")))
			usleep(1000);
		CHECK(fgets(port, sizeof(port), file) && !fclose(file));
	}
	(is_client ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, WORLD, &line);
	work_together(line, is_client);
	check_refusals();
	MPI_Barrier(line);
}
