/* All ranks follow one order of steps, so without a fault the job always finishes. */
#include "tests/random/faults.h"
#include "tests/random/rank.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void transfer(struct link *link, const struct step *step)
{
	static const enum ibv_wr_opcode opcodes[] = {
		[SEND] = IBV_WR_SEND,	     [SEND_IMM] = IBV_WR_SEND_WITH_IMM,
		[WRITE] = IBV_WR_RDMA_WRITE, [WRITE_IMM] = IBV_WR_RDMA_WRITE_WITH_IMM,
		[READ] = IBV_WR_RDMA_READ,   [ATOMIC] = IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_sge sges[2] = { start_of(own, step->bytes), start_of(offered, step->bytes / 2) };
	struct ibv_send_wr wr = request(link, opcodes[step->op], sges);

	wr.num_sge = step->sges;
	if (step->sges > 1)
		sges[0].length -= sges[1].length;
	if (step->bytes <= MOST_INLINE && step->op <= WRITE) {
		wr.send_flags |= IBV_SEND_INLINE;
		sges[0].lkey = 0;
	}
	if (link->unsignaled + 1 < style.period)
		wr.send_flags &= ~(unsigned)IBV_SEND_SIGNALED;
	CHECK(post(link, &wr));
	await_sends(link);
}

/* Posts more than the queue holds, and makes room whenever it refuses. */
static void flood(struct link *link)
{
	struct ibv_sge sge = start_of(own, 64);

	for (int i = 0; i < 3 * SEND_DEPTH; i++) {
		struct ibv_send_wr wr = request(link, IBV_WR_RDMA_WRITE, &sge);
		int error;

		while ((error = post(link, &wr)) && link->pending)
			await(send_cq);
		CHECK(error);
	}
	await_sends(link);
}

static void quiesce(void)
{
	for (int edge = 0; edge < plan.edge_count; edge++)
		if (links[edge].qp)
			flush(&links[edge]);
	barrier();
}

/* As a registration cache does, it lets go of the region only after the memory has gone. */
static void renew(void)
{
	struct ibv_mr *old = offered;

	CHECK(munmap(old->addr, old->length));
	offered = make_region(pd, BUFFER, ALL_RIGHTS);
	CHECK(ibv_dereg_mr(old));
	board->targets[rank] = (struct target){ (uintptr_t)offered->addr, offered->rkey };
}

static void play(const struct step *step)
{
	struct link *link = &links[step->op == FAULT ? 0 : step->edge];
	bool acts = link->qp && link->end == step->from;

	if (step->op == FAULT) {
		quiesce();
		board->planted = 1;
		if (link->qp)
			plan.fault->act(link);
	} else if (step->op == RENEW) {
		quiesce();
		if (acts)
			renew();
		barrier();
	} else if (acts && step->op == FLOOD) {
		flood(link);
	} else if (acts) {
		transfer(link, step);
	} else if (link->qp && step->op <= WRITE_IMM) {
		await_message(link);
	}
}

static void open_board(void)
{
	int folder = open(getenv("CASE_DIR") ?: "", O_RDONLY | O_DIRECTORY);
	int fd = openat(folder, "board", O_RDWR | O_CREAT, 0600);

	if (fd < 0 || ftruncate(fd, sizeof(*board))) {
		perror("CASE_DIR");
		exit(2);
	}
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

void play_verbs(int self)
{
	rank = self;
	style = plan.styles[rank];
	open_board();
	set_up();
	for (int i = 0; i < plan.step_count; i++)
		play(&plan.steps[i]);
	quiesce();
	tear_down();
}
