// Nothing goes wrong: a rank forks and runs another program between transfers, with its memory
// registered.
// ranks: 2
// expect: healthy
// seen: no error, data correct; both exit 0
#include "rig.h"

#include <sys/wait.h>

static void run_child(void)
{
	pid_t child = fork();
	if (child == 0) {
		execlp("true", "true", (char *)NULL);
		_exit(127);
	}
	int status;
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		fail("the child failed");
}

int main(void)
{
	CHECK(ibv_fork_init());
	rig_start();
	struct ibv_cq *cq = make_cq(16);
	struct ibv_mr *mr = make_mr(16 * KIB);
	struct ibv_qp *qp = link_to(1 - rank, rc_shape(cq, 4, 4));
	char *buffer = mr->addr;

	for (int round = 1; round <= 3; round++) {
		if (rank == 1)
			CHECK(post_recv(qp, head_of(mr, 16 * KIB)));
		barrier();
		if (rank == 0) {
			run_child();
			memset(buffer, round, 16 * KIB);
			CHECK(post_send(qp, head_of(mr, 16 * KIB)));
		}
		complete(cq, 1);
		if (buffer[0] != round)
			fail("round %d holds the data of round %d", round, buffer[0]);
	}
	barrier();
}
