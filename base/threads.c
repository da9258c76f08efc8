#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#define MOST_THREADS 8
/* Fewer would not repay the start of a thread. */
#define LEAST_EACH 4

struct task {
	size_t count;
	void (*work)(void *data, size_t number);
	void *data;
	atomic_size_t next;
};

size_t vs_count_cores(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return MOST_THREADS;
	return MIN((size_t)CPU_COUNT(&cpus), MOST_THREADS);
}

static void *take_part(void *data)
{
	struct task *task = data;

	for (size_t number; (number = task->next++) < task->count;)
		task->work(task->data, number);
	return NULL;
}

void vs_share_work(size_t count, void (*work)(void *data, size_t number), void *data)
{
	struct task task = { count, work, data, 0 };
	size_t wanted = MIN(vs_count_cores(), count / LEAST_EACH), started = 0;
	pthread_t threads[MOST_THREADS];

	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, take_part, &task))
		started++;
	take_part(&task);
	while (started)
		pthread_join(threads[--started], NULL);
}
