#include "tests/nccl/mock/parts.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

#define AWAIT(condition) \
	while (!(condition)) \
	usleep(100)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static struct task *queue;
static atomic_int unfinished;
static bool is_capturing;

static _Thread_local int depth;
static _Thread_local struct task *held;
static _Thread_local struct comm *joining[MOST_RANKS];
static _Thread_local int joining_count;

/* ---- The stream ---- */

static uint64_t signature_of(const struct task *task)
{
	uint64_t bytes = task->count * (task->type == ncclInt8 ? 1 : 4);

	return task->function >= SEND ? bytes
				      : (bytes * 8 + task->function) * 16 + (uint64_t)task->peer;
}

static struct sequence *sequence_of(const struct task *task, int rank, bool is_own)
{
	struct shared_member *member = &task->comm->members[rank];
	int other = is_own ? task->peer : task->comm->rank;

	if (task->function < SEND)
		return &member->collectives;
	return (task->function == SEND) == is_own ? &member->sends[other]
						  : &member->receives[other];
}

static void start(struct task *task)
{
	struct sequence *own = sequence_of(task, task->comm->rank, true);

	task->number = own->started + 1;
	own->signatures[task->number % HISTORY] = signature_of(task);
	own->started = task->number;
	profiler_start_steps(task);
}

static void finish(struct task *task)
{
	struct comm *comm = task->comm;

	for (int rank = 0; rank < comm->size; rank++) {
		const struct sequence *theirs = sequence_of(task, rank, false);

		if (task->function < SEND || rank == task->peer)
			AWAIT(theirs->started >= task->number &&
			      theirs->signatures[task->number % HISTORY] == signature_of(task));
	}
	if (comm->ring && task->function < SEND && !ring_exchange(comm))
		comm->error = ncclRemoteError;
	AWAIT(!comm->error);
	profiler_stop_steps(task);
}

static struct task *take_batch(void)
{
	struct task *first, *last;

	pthread_mutex_lock(&lock);
	while (!queue)
		pthread_cond_wait(&has_work, &lock);
	for (first = last = queue; !last->ends_batch;)
		last = last->next;
	queue = last->next;
	last->next = NULL;
	pthread_mutex_unlock(&lock);
	return first;
}

static void *run_stream(void *unused)
{
	for (;;) {
		struct task *batch = take_batch(), *task, *next;

		LL_FOREACH(batch, task)
			start(task);
		LL_FOREACH_SAFE(batch, task, next) {
			finish(task);
			free(task);
		}
		unfinished--;
	}
	return NULL;
}

static void start_stream(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_stream, NULL))
		abort();
}

bool mock_stream_is_idle(void)
{
	return !unfinished;
}

void mock_capture(bool is_on)
{
	is_capturing = is_on;
}

/* ---- Groups ---- */

/* As NCCL does, it sorts a group's collectives, and leaves messages in their order. */
static int by_size(const struct task *a, const struct task *b)
{
	uint64_t p = a->function < SEND ? signature_of(a) : 0;
	uint64_t q = b->function < SEND ? signature_of(b) : 0;

	return (p > q) - (p < q);
}

static void launch(void)
{
	struct task *task, *next;

	LL_SORT(held, by_size);
	LL_FOREACH_SAFE(held, task, next) {
		task->ends_batch = !next;
		if (is_capturing)
			free(task);
	}
	if (held && !is_capturing) {
		profiler_launch(held);
		unfinished++;
		pthread_mutex_lock(&lock);
		LL_CONCAT(queue, held);
		pthread_cond_signal(&has_work);
		pthread_mutex_unlock(&lock);
	}
	held = NULL;
	profiler_end_group();
}

static void *meet(void *data)
{
	struct comm *comm = data;

	ring_open(comm);
	comm->members[comm->rank].has_joined = 1;
	for (int rank = 0; rank < comm->size; rank++)
		AWAIT(comm->members[rank].has_joined);
	ring_connect(comm);
	comm->members[comm->rank].has_joined = 2;
	for (int rank = 0; rank < comm->size; rank++)
		AWAIT(comm->members[rank].has_joined == 2);
	profiler_init(comm);
	return NULL;
}

/* NCCL makes each communicator on a thread of its own. */
static int end_group(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_t threads[MOST_RANKS];

	if (--depth)
		return 0;
	pthread_once(&once, start_stream);
	for (int i = 0; i < joining_count; i++)
		if (pthread_create(&threads[i], NULL, meet, joining[i]))
			abort();
	while (joining_count)
		pthread_join(threads[--joining_count], NULL);
	launch();
	return 0;
}

int ncclGroupStart(void)
{
	depth++;
	return 0;
}

int ncclGroupEnd(void)
{
	return end_group();
}

/* ---- Communicators ---- */

int ncclGetVersion(int *code)
{
	*code = (int)strtol(getenv("MOCK_NCCL_VERSION") ?: "23203", NULL, 10);
	return 0;
}

static int make(ncclComm_t *made, int size, const ncclUniqueId *id, int rank)
{
	size_t bytes = MOST_RANKS * sizeof(struct shared_member);
	struct comm *comm;
	int file;

	if (rank < 0 || rank >= size || size > MOST_RANKS)
		return ncclInvalidArgument;
	comm = calloc(1, sizeof(*comm));
	file = open(id->internal, O_RDWR | O_CREAT, 0600);
	if (!comm || file < 0 || ftruncate(file, (off_t)bytes))
		abort();
	*comm = (struct comm){ *id, rank, size,
			       .members = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
					       file, 0) };
	close(file);
	*made = joining[joining_count++] = comm;
	depth++;
	return end_group();
}

int ncclCommInitRank(ncclComm_t *made, int size, ncclUniqueId id, int rank)
{
	return make(made, size, &id, rank);
}

int ncclCommInitAll(ncclComm_t *made, int size, const int *devices)
{
	ncclUniqueId id = { "" };

	snprintf(id.internal, sizeof(id.internal), "all.%d", getpid());
	depth++;
	for (int rank = 0; rank < size; rank++)
		make(&made[rank], size, &id, rank);
	return end_group();
}

/* The members of a color get the reverse of their order, whatever the keys. */
int ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *made, void *config)
{
	int split = ++parent->splits, rank = 0, size = 0;
	ncclUniqueId id = { "" };

	parent->members[parent->rank].colors[split % HISTORY] = color;
	parent->members[parent->rank].splits = split;
	for (int other = 0; other < parent->size; other++) {
		AWAIT(parent->members[other].splits >= split);
		size += parent->members[other].colors[split % HISTORY] == color;
		rank += parent->members[other].colors[split % HISTORY] == color &&
			other > parent->rank;
	}
	*made = NULL;
	snprintf(id.internal, sizeof(id.internal), "%.100s.%d.%d", parent->id.internal, split,
		 color);
	return color < 0 ? 0 : make(made, size, &id, rank);
}

int ncclCommCount(ncclComm_t comm, int *size)
{
	*size = comm->size;
	return 0;
}

int ncclCommUserRank(ncclComm_t comm, int *rank)
{
	*rank = comm->rank;
	return 0;
}

int ncclCommGetAsyncError(ncclComm_t comm, int *error)
{
	*error = comm->error;
	return 0;
}

int ncclCommDestroy(ncclComm_t comm)
{
	AWAIT(!unfinished);
	profiler_finalize(comm);
	munmap(comm->members, MOST_RANKS * sizeof(*comm->members));
	free(comm);
	return 0;
}

/* The stream stays stuck, so the process can only end. */
int ncclCommAbort(ncclComm_t comm)
{
	profiler_finalize(comm);
	return 0;
}

/* ---- Operations ---- */

static int enqueue(void *to, struct task facts)
{
	struct task *task;

	if (facts.peer < 0 || facts.peer >= facts.comm->size)
		return ncclInvalidArgument;
	if (to)
		*(unsigned long *)to = *(unsigned long *)to * 31 + signature_of(&facts) +
				       (unsigned)(facts.type + 16 * facts.op);
	if (!facts.count && facts.function < SEND)
		return 0;
	task = malloc(sizeof(*task));
	if (!task)
		abort();
	*task = facts;
	profiler_call(task, is_capturing);
	LL_APPEND(held, task);
	depth++;
	return end_group();
}

#define TASK(which, ...) \
	((struct task){ \
		.function = (which), .comm = comm, .count = count, .type = type, __VA_ARGS__ })

int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, ncclComm_t comm,
		  void *stream)
{
	return enqueue(to, TASK(ALL_REDUCE, .op = op));
}

int ncclReduce(const void *from, void *to, size_t count, int type, int op, int root,
	       ncclComm_t comm, void *stream)
{
	return enqueue(to, TASK(REDUCE, .op = op, .peer = root));
}

int ncclAllGather(const void *from, void *to, size_t count, int type, ncclComm_t comm, void *stream)
{
	return enqueue(to, TASK(ALL_GATHER));
}

int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, ncclComm_t comm,
		  void *stream)
{
	return enqueue(to, TASK(BROADCAST, .peer = root));
}

/* Through the export, as in NCCL. */
int ncclBcast(void *buffer, size_t count, int type, int root, ncclComm_t comm, void *stream)
{
	return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

int ncclSend(const void *from, size_t count, int type, int peer, ncclComm_t comm, void *stream)
{
	return enqueue(NULL, TASK(SEND, .peer = peer));
}

int ncclRecv(void *to, size_t count, int type, int peer, ncclComm_t comm, void *stream)
{
	return enqueue(to, TASK(RECV, .peer = peer));
}
