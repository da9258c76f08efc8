/* Scenes for process_test.cpp: threads, forks, execs and ways of waiting. */
#include "tests/interpose/rig.h"

#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 200, IDLE_US = 1500000 };

static struct rig rig;
static char *program;

static void once(void)
{
	rig = make_rig(0);
	round_trip(&rig, 1);
}

/* Addresses are freed and reused all the time, and by other threads. */
static void *churn(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct ibv_cq *cq = ibv_create_cq(rig.context, 4, NULL, NULL, 0);
		struct rig own = { .cq = cq, .qp = make_qp(rig.pd, cq) };

		round_trip(&own, own.qp->qp_num);
		send_bytes(rig.qp, 0, 8);
		drain(rig.cq);
		MUST(!ibv_destroy_qp(own.qp) && !ibv_destroy_cq(cq));
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[THREADS];

	rig = make_rig(0);
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&all[i], NULL, churn, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
	drain(rig.cq);
}

static void await(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, 0) == child && !status);
}

static void child_goes_on(void)
{
	pid_t child;

	once();
	child = fork();
	round_trip(&rig, child ? 2 : 3);
	if (child)
		await(child);
}

static void child_runs_a_shell(void)
{
	pid_t child;

	once();
	child = fork();
	if (!child)
		_exit(execlp("sh", "sh", "-c", "echo child", NULL));
	await(child);
	round_trip(&rig, 2);
}

static void execs(void)
{
	once();
	MUST(!execlp(program, program, "once", NULL));
}

static void polls_in_vain(void)
{
	struct rig closed = make_rig(0);

	/* The agent must not ask a closed device about the QP that was left on it. */
	MUST(!ibv_close_device(closed.context));
	once();
	mockdv_break_qp(rig.qp);
	while (!drain(rig.cq)) /* POLLS HERE */
		usleep(100);
}

static void *wait_for_event(void *unused)
{
	struct ibv_cq *cq;
	void *cq_context;

	ibv_get_cq_event(ibv_create_comp_channel(rig.context), &cq, &cq_context);
	return NULL;
}

static void blocks(void)
{
	once();
	wait_for_event(NULL);
}

static void *wait_for_trouble(void *unused)
{
	struct ibv_async_event event;

	ibv_get_async_event(rig.context, &event);
	return NULL;
}

/* Nothing here is waiting in communication, though two threads have been in blocking calls. */
static void computes(void)
{
	pthread_t waiter, watcher;
	void *result;

	once();
	MUST(!pthread_create(&watcher, NULL, wait_for_trouble, NULL));
	MUST(!pthread_create(&waiter, NULL, wait_for_event, NULL));
	MUST(!pthread_cancel(waiter) && !pthread_join(waiter, &result));
	MUST(result == PTHREAD_CANCELED);
	usleep(IDLE_US);
}

static void *register_and_free(void *unused)
{
	enum { SIZE = 16384 };

	for (int round = 0; round < ROUNDS; round++) {
		void *block = malloc(SIZE);
		struct ibv_mr *mr = ibv_reg_mr(rig.pd, block, SIZE, 0);

		free(block);
		MUST(mr && !ibv_dereg_mr(mr));
	}
	return NULL;
}

static _Noreturn void *work_then_poll(void *unused)
{
	churn(NULL);
	register_and_free(NULL);
	for (;;) {
		drain(rig.cq);
		usleep(100);
	}
}

/* Forks while its threads are at work. They end up polling one CQ, and a capture finds them so. */
static void crowd(void)
{
	pthread_t thread;
	pid_t child;

	rig = make_rig(0);
	for (int i = 1; i < THREADS; i++)
		MUST(!pthread_create(&thread, NULL, work_then_poll, NULL));
	child = fork();
	if (!child)
		_exit(0);
	await(child);
	work_then_poll(NULL);
}

int main(int argc, char **argv)
{
	program = argv[0];
	return PLAY(argv[1], SCENE(once), SCENE(threads), SCENE(child_goes_on),
		    SCENE(child_runs_a_shell), SCENE(execs), SCENE(polls_in_vain), SCENE(blocks),
		    SCENE(computes), SCENE(crowd));
}
