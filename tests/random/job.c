/*
 * random-job SEED [FAULT]          one rank, started by tests/cases/launch
 * random-job --plan SEED [FAULT]   prints the ranks, the right verdict and options for `record`
 * random-job --faults              prints the faults' names
 *
 * All ranks follow one order of steps, so without a fault the job always finishes.
 */
#include "tests/random/faults.h"
#include "tests/random/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static void print_plan(void)
{
	const struct fault *fault = plan.fault;
	int culprit = plan.edges[0][0], other = plan.edges[0][1];

	printf("%d\n", plan.ranks);
	if (!fault)
		printf("healthy");
	else if (fault->blames_both)
		printf("%s %d,%d", fault->name, culprit < other ? culprit : other,
		       culprit < other ? other : culprit);
	else
		printf("%s %d", fault->name, culprit);
	putchar('\n');
	if (fault && fault->print_options)
		fault->print_options(&plan);
	putchar('\n');
}

int main(int argc, char **argv)
{
	bool only_plans = argc > 1 && !strcmp(argv[1], "--plan");

	if (argc == 2 && !strcmp(argv[1], "--faults")) {
		for (int i = 0; i < fault_count; i++)
			puts(faults[i].name);
		return 0;
	}
	argv += 1 + only_plans;
	if (!*argv || !make_plan(&plan, (unsigned)strtoul(argv[0], NULL, 10), argv[1])) {
		fputs("usage: random-job [--plan] SEED [FAULT], or random-job --faults\n", stderr);
		return 2;
	}
	if (only_plans) {
		print_plan();
		return 0;
	}
	rank = (int)strtol(getenv("RANK") ?: "0", NULL, 10);
	style = plan.styles[rank];
	open_board();
	set_up();
	for (int i = 0; i < plan.step_count; i++)
		play(&plan.steps[i]);
	quiesce();
	tear_down();
	return 0;
}
