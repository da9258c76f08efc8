#include "replay/ctf/feed.h"

#include "replay/ctf/extent.h"
#include "replay/ctf/merge.h"
#include "replay/ctf/source.h"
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
/* Decoded events take about four times the space of a file, which has 16 MiB at most. */
#define STRIPE_DEPTH ((64 << 20) / LARGEST_BATCH)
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
	struct vs_feed_folder folder;
	bool is_opened;
	struct vs_graph *graph; /* NULL if babeltrace refuses the folder */
	struct vs_source source;
	struct vs_merge merge;
	const struct vs_event *pending; /* did not fit into the last batch */
	uint64_t packets;
	/* Under the worker's lock. Those from `released` up to `filled` are the reader's. */
	struct batch *batches;
	size_t depth, filled, released;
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
	const bt_plugin *ctf;
	struct slot *slots;
	size_t count;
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

static void open_slot(struct slot *slot)
{
	enum vs_feed_mode mode = slot->folder.mode;

	slot->is_opened = true;
	slot->graph = vs_graph_open(slot->worker->ctf, slot->folder.path);
	slot->source.has_ring = slot->folder.has_ring;
	if (slot->graph && mode != VS_FEED_PROCESS)
		vs_merge_start(&slot->merge, slot->graph, mode == VS_FEED_SETUP);
	for (size_t i = 0; slot->graph && mode == VS_FEED_PROCESS && i < slot->graph->stream_count;
	     i++)
		VS_PUSH(slot->source.streams, &slot->graph->streams[i]);
}

static void close_slot(struct slot *slot)
{
	if (slot->graph)
		vs_graph_close(slot->graph);
	free(slot->source.streams.at);
	free(slot->merge.streams.at);
	slot->graph = NULL;
	slot->source = (struct vs_source){ 0 };
	slot->merge = (struct vs_merge){ 0 };
}

static const struct vs_event *next_event(struct slot *slot)
{
	return slot->folder.mode == VS_FEED_PROCESS ? vs_source_next(&slot->source)
						    : vs_merge_next(&slot->merge);
}

static void fill(struct slot *slot, struct batch *to)
{
	struct batch batch = { .bytes = to->bytes, .room = to->room };
	const struct vs_event *event;

	if (!slot->is_opened)
		open_slot(slot);
	event = slot->pending ?: next_event(slot);
	while (event && append(&batch, event, slot->worker->batch_size))
		event = next_event(slot);
	slot->pending = event;
	batch.is_last = !event;
	batch.state.broke = !slot->graph;
	if (slot->graph)
		batch.state.clock = slot->graph->clock;
	for (size_t i = 0; slot->graph && i < slot->graph->stream_count; i++) {
		batch.state.broke |= slot->graph->streams[i].broke;
		batch.packets += slot->graph->streams[i].packets;
	}
	batch.packets -= slot->packets;
	slot->packets += batch.packets;
	if (batch.is_last)
		close_slot(slot);
	*to = batch;
}

static void enqueue(struct slot *slot)
{
	if (slot->is_queued || slot->is_done || slot->filled - slot->released == slot->depth)
		return;
	slot->is_queued = true;
	DL_APPEND(slot->worker->queue, slot);
}

/* With the lock, which is let go meanwhile. Returns the batch's size. */
static size_t serve(struct worker *worker)
{
	struct slot *slot = worker->queue;
	struct batch *batch = &slot->batches[slot->filled % slot->depth];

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
		close_slot(&worker->slots[i]);
	return NULL;
}

static struct worker *add_worker(struct vs_feed *feed, struct slot *first)
{
	struct worker *worker = VS_NEW(struct worker);

	*worker = (struct worker){
		.ctf = vs_load_ctf(),
		.slots = first,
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
		struct vs_extent extent;

		if (slot->folder.mode == VS_FEED_NOTHING)
			continue;
		extent = vs_extent_of(slot->folder.path);
		if (!worker || worker->count >= share ||
		    worker->files + extent.streams > most_files)
			worker = add_worker(feed, slot);
		worker->count = (size_t)(slot + 1 - worker->slots);
		worker->files += extent.streams;
		all_files += extent.streams;
		feed->packets += extent.packets;
		slot->worker = worker;
		enqueue(slot);
	}
	VS_EACH(each, feed->workers)
		(*each)->needs_own_files = all_files > most_files;
}

struct vs_feed *vs_feed_start(const struct vs_feed_folder *folders, size_t count)
{
	struct vs_feed *feed = VS_NEW(struct vs_feed);

	feed->count = count;
	feed->slots = vs_alloc(count, sizeof(*feed->slots));
	feed->cursors = vs_alloc(count, sizeof(*feed->cursors));
	for (size_t i = 0; i < count; i++) {
		struct slot *slot = &feed->slots[i];

		slot->folder = folders[i];
		slot->depth = folders[i].is_stripe ? STRIPE_DEPTH : DEPTH;
		slot->batches = vs_alloc(slot->depth, sizeof(*slot->batches));
	}
	share_out(feed);
	VS_EACH(each, feed->workers)
		if (!(*each)->ctf || pthread_create(&(*each)->thread, NULL, work, *each))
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
		bt_plugin_put_ref((*worker)->ctf);
		free(*worker);
	}
	for (struct slot *slot = feed->slots; slot < feed->slots + feed->count; slot++) {
		for (size_t i = 0; i < slot->depth; i++)
			free(slot->batches[i].bytes);
		free(slot->batches);
	}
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
	cursor->batch = &slot->batches[slot->released % slot->depth];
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
