/* One rank that also uses the mock verbs, from inside MPI calls and beside them. */
#include "tests/interpose/rig.h"

#include <mpi.h>
#include <unistd.h>

enum { TICK_US = 10000, IDLE_US = 4000000 };

static struct rig rig, datagrams;

static int on_free(MPI_Comm comm, int key, void *value, void *state)
{
	round_trip(&rig, 2);
	return MPI_SUCCESS;
}

static void nested(void)
{
	MPI_Comm comm;
	int key;

	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key, NULL);
	MPI_Comm_dup(MPI_COMM_WORLD, &comm);
	MPI_Comm_set_attr(comm, key, NULL);
	round_trip(&rig, 1);
	MPI_Comm_free(&comm);
	round_trip(&rig, 3);
}

/* As a library's own thread: datagrams come and go, and so do empty keep-alives. */
static void *keep_alive(void *unused)
{
	while (!usleep(TICK_US)) {
		receive_one(datagrams.qp, 0);
		send_bytes(datagrams.qp, 0, 40);
		MUST(drain(datagrams.cq) == 2);
		receive_one(rig.qp, 0);
		send_bytes(rig.qp, 0, 0);
		MUST(drain(rig.cq) == 2);
	}
	return NULL;
}

static void *poll_now_and_then(void *unused)
{
	while (!usleep(TICK_US))
		drain(rig.cq);
	return NULL;
}

static void start(void *(*work)(void *))
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, work, NULL));
}

static void hangs(void)
{
	struct ibv_qp_init_attr attr = shape(ibv_create_cq(rig.context, 4, NULL, NULL, 0));
	int nothing;

	attr.qp_type = IBV_QPT_UD;
	datagrams.cq = attr.send_cq;
	datagrams.qp = connected(ibv_create_qp(rig.pd, &attr));
	start(keep_alive);
	MPI_Recv(&nothing, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void computes(void)
{
	start(poll_now_and_then);
	usleep(IDLE_US);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	rig = make_rig(0);
	PLAY(argv[1], SCENE(nested), SCENE(hangs), SCENE(computes));
	return MPI_Finalize();
}
