#include "replay/feed.h"

#include "replay/bundle.h"
#include "tracepoints/copying.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <utlist.h>

#define THREADS 8
#define SPARE_FILES 64
#define DEPTH 2
#define ALL_BATCHES (24 << 20)
#define SMALLEST_BATCH (16 << 10)
#define LARGEST_BATCH (128 << 10)
#define CACHE_LINE 64

/* As much of the event as its kind needs, and then its strings and sequences. */
struct record {
	size_t size;
	struct vs_event event;
};

struct batch {
	char *bytes;
	size_t used, room;
	uint64_t packets; /* that were finished for it */
	struct vs_feed_state state;
	bool is_last;
};

struct slot {
	/* The worker's. */
	struct vs_member member;
	const struct vs_event *pending; /* did not fit into the last batch */
	uint64_t packets;
	/* Under the worker's lock. Those from `released` up to `filled` are the reader's. */
	struct batch batches[DEPTH];
	size_t filled, released;
	bool is_queued, is_done;
	struct slot *prev, *next;
	struct worker *worker;
};

/* The reader's place in a slot. Kept apart, so that threads do not write to one cache line. */
struct cursor {
	char *at, *end;
	const struct batch *batch;
};

struct worker {
	struct vs_bundles bundles;
	size_t files, batch_size;
	bool needs_own_files;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_batch;
	struct slot *queue, *awaited;
	bool stops;
};

struct vs_feed {
	struct slot *slots;
	struct cursor *cursors;
	size_t count;
	VS_ARRAY(struct worker *) workers;
	uint64_t packets, packets_read;
};

static bool append(struct batch *batch, const struct vs_event *event, size_t batch_size)
{
	size_t fixed = offsetof(struct record, event.as) + vs_event_size(event->id);
	size_t size = fixed + vs_event_extent(event->id, &event->as);
	struct record *record;

	if (batch->used + size > batch->room) {
		if (batch->used)
			return false;
		free(batch->bytes);
		batch->room = MAX(size, batch_size);
		/* The last event may be copied as a whole struct. */
		batch->bytes = vs_alloc(batch->room + sizeof(*record), 1);
	}
	record = (struct record *)(batch->bytes + batch->used);
	record->size = size;
	memcpy(&record->event, event, offsetof(struct vs_event, as));
	vs_copy_event(&record->event.as, (char *)record + fixed, event->id, &event->as);
	batch->used += size;
	return true;
}

static void fill(struct slot *slot, struct batch *to)
{
	struct vs_member *member = &slot->member;
	const struct vs_event *event = slot->pending ?: vs_source_next(&member->source);
	struct batch batch = { .bytes = to->bytes,
			       .room = to->room,
			       .state.broke = !member->graph };

	while (event && append(&batch, event, slot->worker->batch_size))
		event = vs_source_next(&member->source);
	slot->pending = event;
	batch.is_last = !event;
	if (member->graph)
		batch.state.clock = member->graph->clock;
	VS_EACH(stream, member->source.streams) {
		batch.state.broke |= (*stream)->broke;
		batch.packets += (*stream)->packets;
	}
	batch.packets -= slot->packets;
	slot->packets += batch.packets;
	*to = batch;
}

static void enqueue(struct slot *slot)
{
	if (slot->is_queued || slot->is_done || slot->filled - slot->released == DEPTH)
		return;
	slot->is_queued = true;
	DL_APPEND(slot->worker->queue, slot);
}

/* With the lock, which is let go meanwhile. Returns the batch's size. */
static size_t serve(struct worker *worker)
{
	struct slot *slot = worker->queue;
	struct batch *batch = &slot->batches[slot->filled % DEPTH];

	DL_DELETE(worker->queue, slot);
	pthread_mutex_unlock(&worker->lock);
	fill(slot, batch);
	pthread_mutex_lock(&worker->lock);
	slot->filled++;
	slot->is_done = batch->is_last;
	slot->is_queued = false;
	enqueue(slot);
	return batch->used;
}

static void *work(void *data)
{
	struct worker *worker = data;
	size_t untold = 0;

	if (worker->needs_own_files)
		unshare(CLONE_FILES);
	vs_open_bundles(&worker->bundles);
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
	vs_close_bundles(&worker->bundles);
	return NULL;
}

static struct worker *add_worker(struct vs_feed *feed)
{
	struct worker *worker = VS_NEW(struct worker);

	*worker = (struct worker){
		.bundles.ctf = vs_load_ctf(),
		.batch_size =
			MAX(SMALLEST_BATCH, MIN(ALL_BATCHES / DEPTH / feed->count, LARGEST_BATCH)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_batch = PTHREAD_COND_INITIALIZER,
	};
	VS_PUSH(feed->workers, worker);
	return worker;
}

static void share_out(struct vs_feed *feed)
{
	size_t share = howmany(feed->count, THREADS), all_files = 0, most_files;
	struct worker *worker = NULL;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	most_files = limit.rlim_cur - MIN(SPARE_FILES, limit.rlim_cur / 2);
	for (struct slot *slot = feed->slots; slot < feed->slots + feed->count; slot++) {
		struct vs_extent extent = vs_extent_of(slot->member.folder);

		if (!worker || worker->bundles.members.len == share ||
		    worker->files + extent.files > most_files)
			worker = add_worker(feed);
		VS_PUSH(worker->bundles.members, &slot->member);
		worker->files += extent.files;
		all_files += extent.files;
		feed->packets += extent.packets;
		slot->worker = worker;
		enqueue(slot);
	}
	VS_EACH(each, feed->workers)
		(*each)->needs_own_files = all_files > most_files;
}

struct vs_feed *vs_feed_start(struct vs_catalog *catalog, const char *const *folders, size_t count)
{
	struct vs_feed *feed = VS_NEW(struct vs_feed);

	feed->count = count;
	feed->slots = vs_alloc(count, sizeof(*feed->slots));
	feed->cursors = vs_alloc(count, sizeof(*feed->cursors));
	for (size_t i = 0; i < count; i++)
		feed->slots[i].member = (struct vs_member){ .folder = folders[i],
							    .source.has_ring = catalog->has_ring };
	share_out(feed);
	VS_EACH(each, feed->workers) {
		struct worker *worker = *each;

		if (worker->bundles.members.len > 1)
			worker->bundles.temporary = vs_temporary_name(catalog);
		if (!worker->bundles.ctf || pthread_create(&worker->thread, NULL, work, worker))
			vs_out_of_memory();
	}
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
		bt_plugin_put_ref((*worker)->bundles.ctf);
		free(*worker);
	}
	for (size_t i = 0; i < feed->count * DEPTH; i++)
		free(feed->slots[i / DEPTH].batches[i % DEPTH].bytes);
	free(feed->workers.at);
	free(feed->slots);
	free(feed->cursors);
	free(feed);
}

static void take_batch(struct slot *slot, struct cursor *cursor)
{
	struct worker *worker = slot->worker;

	pthread_mutex_lock(&worker->lock);
	slot->released += cursor->batch != NULL;
	enqueue(slot);
	pthread_cond_signal(&worker->has_work);
	worker->awaited = slot;
	while (slot->filled == slot->released)
		pthread_cond_wait(&worker->has_batch, &worker->lock);
	worker->awaited = NULL;
	pthread_mutex_unlock(&worker->lock);
	cursor->batch = &slot->batches[slot->released % DEPTH];
	cursor->at = cursor->batch->bytes;
	cursor->end = cursor->batch->used ? cursor->at + cursor->batch->used : cursor->at;
}

struct vs_event *vs_feed_next(struct vs_feed *feed, size_t number)
{
	struct cursor *cursor = &feed->cursors[number];
	struct record *record;

	while (cursor->at == cursor->end) {
		if (cursor->batch && cursor->batch->is_last)
			return NULL;
		take_batch(&feed->slots[number], cursor);
		feed->packets_read += cursor->batch->packets;
	}
	record = (struct record *)cursor->at;
	cursor->at += record->size;
	__builtin_prefetch(cursor->at + CACHE_LINE);
	return &record->event;
}

struct vs_feed_state vs_feed_state(const struct vs_feed *feed, size_t number)
{
	return feed->cursors[number].batch->state;
}

double vs_feed_progress(const struct vs_feed *feed)
{
	return (double)feed->packets_read / (double)MAX(feed->packets, feed->packets_read + 1);
}
