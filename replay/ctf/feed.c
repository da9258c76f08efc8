#include "replay/ctf/feed.h"

#include "base/threads.h"
#include "replay/ctf/graph.h"

#include <pthread.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <utlist.h>

#define SPARE_FILES 64
#define LEAST_DEPTH 2
#define MOST_DEPTH 8
#define ALL_BATCHES (48 << 20)
#define SMALLEST_BATCH (16 << 10)
#define LARGEST_BATCH (128 << 10)

/* Under its worker's lock. The batches from `released` up to `filled` are the reader's. */
struct slot {
	size_t number;
	struct vs_batch **batches;
	size_t filled, released;
	bool is_queued, is_done, is_in_use;
	struct slot *prev, *next;
	struct worker *worker;
};

struct worker {
	const struct vs_feed *feed;
	const bt_plugin *plugin;
	size_t first, count, files;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_batch;
	struct slot *queue, *awaited;
	size_t untold; /* batches released since it was last woken */
	bool stops;
};

struct vs_feed {
	struct vs_producers producers;
	struct slot *slots;
	size_t batch_size, depth;
	bool needs_own_files;
	VS_ARRAY(struct worker *) workers;
};

static void enqueue(struct slot *slot)
{
	if (slot->is_queued || slot->is_done ||
	    slot->filled - slot->released == slot->worker->feed->depth)
		return;
	slot->is_queued = true;
	DL_APPEND(slot->worker->queue, slot);
}

/* With the lock, which is let go meanwhile. Returns the batch's size. */
static size_t serve(struct worker *worker)
{
	const struct vs_feed *feed = worker->feed;
	struct slot *slot = worker->queue;
	struct vs_batch **batch = &slot->batches[slot->filled % feed->depth];

	DL_DELETE(worker->queue, slot);
	pthread_mutex_unlock(&worker->lock);
	*batch = vs_batch_renew(*batch, feed->batch_size);
	feed->producers.fill(feed->producers.data, slot->number, batch, feed->batch_size);
	pthread_mutex_lock(&worker->lock);
	slot->filled++;
	slot->is_done = (*batch)->is_last;
	slot->is_queued = false;
	enqueue(slot);
	return (*batch)->events;
}

static void *work(void *data)
{
	struct worker *worker = data;
	const struct vs_producers *producers = &worker->feed->producers;
	size_t untold = 0;

	if (worker->feed->needs_own_files)
		unshare(CLONE_FILES);
	producers->open(producers->data, worker->plugin, worker->first, worker->count);
	pthread_mutex_lock(&worker->lock);
	while (!worker->stops) {
		if (worker->queue)
			untold += serve(worker);
		/* Waking the reader for each small batch would cost more than the batch. */
		if (worker->awaited && worker->awaited->filled > worker->awaited->released &&
		    (!worker->queue || untold > LARGEST_BATCH / 2)) {
			pthread_cond_signal(&worker->has_batch);
			untold = 0;
		}
		if (!worker->queue && !worker->stops)
			pthread_cond_wait(&worker->has_work, &worker->lock);
	}
	pthread_mutex_unlock(&worker->lock);
	for (size_t i = 0; i < worker->count; i++)
		producers->close(producers->data, worker->first + i);
	return NULL;
}

static struct worker *add_worker(struct vs_feed *feed, size_t first)
{
	struct worker *worker = VS_NEW(struct worker);

	*worker = (struct worker){
		.feed = feed,
		.plugin = vs_load_ctf(),
		.first = first,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_batch = PTHREAD_COND_INITIALIZER,
	};
	VS_PUSH(feed->workers, worker);
	return worker;
}

static void share_out(struct vs_feed *feed)
{
	const struct vs_producers *producers = &feed->producers;
	size_t share = howmany(producers->count, vs_count_cores());
	size_t all_files = 0, most_files;
	struct worker *worker = NULL;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	most_files = limit.rlim_cur - MIN(SPARE_FILES, limit.rlim_cur / 2);
	for (size_t i = 0; i < producers->count; i++) {
		size_t files = producers->count_files(producers->data, i);

		if (!worker || worker->count >= share || worker->files + files > most_files)
			worker = add_worker(feed, i);
		worker->count++;
		worker->files += files;
		all_files += files;
		feed->slots[i] = (struct slot){ .number = i,
						.batches = vs_alloc(feed->depth, sizeof(void *)),
						.worker = worker };
		enqueue(&feed->slots[i]);
	}
	feed->needs_own_files = all_files > most_files;
}

struct vs_feed *vs_feed_start(const struct vs_producers *producers)
{
	struct vs_feed *feed = VS_NEW(struct vs_feed);
	size_t each = ALL_BATCHES / MAX(producers->count, 1);

	feed->producers = *producers;
	feed->slots = vs_alloc(producers->count, sizeof(*feed->slots));
	feed->batch_size = MAX(SMALLEST_BATCH, MIN(each / MOST_DEPTH, LARGEST_BATCH));
	feed->depth = producers->ahead / feed->batch_size
			      ?: MAX(LEAST_DEPTH, MIN(each / feed->batch_size, MOST_DEPTH));
	share_out(feed);
	VS_EACH(each_worker, feed->workers)
		if (!(*each_worker)->plugin ||
		    pthread_create(&(*each_worker)->thread, NULL, work, *each_worker))
			vs_out_of_memory();
	return feed;
}

void vs_feed_stop(struct vs_feed *feed)
{
	VS_EACH(worker, feed->workers) {
		pthread_mutex_lock(&(*worker)->lock);
		(*worker)->stops = true;
		pthread_cond_signal(&(*worker)->has_work);
		pthread_mutex_unlock(&(*worker)->lock);
	}
	VS_EACH(worker, feed->workers)
		pthread_join((*worker)->thread, NULL);
	VS_EACH(worker, feed->workers) {
		bt_plugin_put_ref((*worker)->plugin);
		free(*worker);
	}
	for (struct slot *slot = feed->slots; slot < feed->slots + feed->producers.count; slot++) {
		for (size_t i = 0; i < feed->depth; i++)
			free(slot->batches[i]);
		free(slot->batches);
	}
	free(feed->workers.at);
	free(feed->slots);
	free(feed);
}

struct vs_batch *vs_feed_take(struct vs_feed *feed, size_t number)
{
	struct slot *slot = &feed->slots[number];
	struct worker *worker = slot->worker;

	pthread_mutex_lock(&worker->lock);
	slot->released += slot->is_in_use;
	slot->is_in_use = true;
	enqueue(slot);
	/* Likewise, the worker is woken once there is something to do, or this one runs low. */
	if (++worker->untold * feed->batch_size >= 2 * (size_t)LARGEST_BATCH ||
	    slot->filled - slot->released < LEAST_DEPTH) {
		pthread_cond_signal(&worker->has_work);
		worker->untold = 0;
	}
	worker->awaited = slot;
	while (slot->filled == slot->released)
		pthread_cond_wait(&worker->has_batch, &worker->lock);
	worker->awaited = NULL;
	pthread_mutex_unlock(&worker->lock);
	return slot->batches[slot->released % feed->depth];
}
