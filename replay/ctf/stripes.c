#include "replay/ctf/stripes.h"

#include "base/threads.h"
#include "replay/ctf/feed.h"
#include "replay/ctf/merge.h"
#include "replay/ctf/together.h"

#define STRIPES 2
/* Smaller files are those of a small ring, which is read in a moment. */
#define SMALLEST_FILE (256 << 10)
/* A whole file, of 16 MiB at most. Decoded events take about four times its space. */
#define AHEAD (64 << 20)

/* A thread's. Kept apart from the others, so that no two write to one cache line. */
struct stripe {
	struct vs_selection selection;
	struct vs_merge merge;
	bool is_open, broke;
} __attribute__((aligned(128)));

struct head {
	struct vs_cursor cursor;
	struct vs_event *event;
	uint64_t packets_read;
};

struct vs_stripes {
	const char *scratch;
	struct stripe *stripes;
	struct vs_feed *feed;
	struct head heads[STRIPES];
	size_t current;
	bool has_begun;
};

bool vs_suits_stripes(const struct vs_folder *folder)
{
	int large = 0;

	VS_EACH(file, folder->files.all)
		large += vs_holds_traffic(file) && file->size >= SMALLEST_FILE;
	return large > STRIPES && folder->metadata && vs_traffic_bytes(&folder->files) &&
	       vs_count_cores() > 1;
}

static size_t count_files(void *data, size_t number)
{
	return 1;
}

static void open_stripes(void *data, const bt_plugin *plugin, size_t first, size_t count)
{
	struct vs_stripes *all = data;

	for (struct stripe *stripe = all->stripes + first; count--; stripe++) {
		vs_open_together(plugin, all->scratch,
				 (struct vs_selection *[]){ &stripe->selection }, 1);
		stripe->is_open = stripe->selection.ctf.graph;
		vs_ctf_begin(&stripe->selection.ctf);
		vs_merge_start(&stripe->merge, &stripe->selection.ctf, false);
	}
}

static void fill(void *data, size_t number, struct vs_batch **batch, size_t bytes)
{
	struct stripe *stripe = &((struct vs_stripes *)data)->stripes[number];
	const struct vs_event *event = NULL;

	while ((*batch)->events < bytes && (event = vs_merge_next(&stripe->merge)))
		vs_batch_add(batch, event);
	(*batch)->is_last = !event;
	(*batch)->facts.packets_read = stripe->selection.ctf.packets;
	if (!event)
		stripe->broke = vs_ctf_broke(&stripe->selection.ctf);
}

static void close_stripe(void *data, size_t number)
{
	struct stripe *stripe = &((struct vs_stripes *)data)->stripes[number];

	vs_selection_clear(&stripe->selection);
	free(stripe->merge.streams.at);
}

static void step(struct vs_stripes *all, size_t number)
{
	struct head *head = &all->heads[number];

	while (vs_cursor_needs_batch(&head->cursor)) {
		struct vs_batch *batch = vs_feed_take(all->feed, number);

		vs_cursor_enter(&head->cursor, batch);
		head->packets_read = batch->facts.packets_read;
	}
	head->event = vs_cursor_next(&head->cursor);
}

struct vs_stripes *vs_stripes_start(const struct vs_folder *folder, const char *scratch)
{
	struct vs_stripes *all = VS_NEW(struct vs_stripes);
	bool are_open = true;
	size_t turn = 0;

	all->scratch = scratch;
	all->stripes = aligned_alloc(_Alignof(struct stripe), STRIPES * sizeof(struct stripe));
	if (!all->stripes)
		vs_out_of_memory();
	for (size_t i = 0; i < STRIPES; i++)
		all->stripes[i] = (struct stripe){ .selection.folder = folder };
	VS_EACH(file, folder->files.all) {
		struct vs_selection *next = &all->stripes[turn % STRIPES].selection;

		if (!vs_holds_traffic(file))
			continue;
		VS_PUSH(next->files.all, *file);
		turn++;
	}
	all->feed = vs_feed_start(&(struct vs_producers){ all, STRIPES, AHEAD, count_files,
							  open_stripes, fill, close_stripe });
	for (size_t i = 0; i < STRIPES; i++) {
		step(all, i);
		are_open &= all->stripes[i].is_open;
	}
	if (are_open)
		return all;
	vs_stripes_stop(all);
	return NULL;
}

void vs_stripes_stop(struct vs_stripes *all)
{
	vs_feed_stop(all->feed);
	free(all->stripes);
	free(all);
}

/* The last event of a file may have the time of the next file's first, so a tie is no turn. */
struct vs_event *vs_stripes_next(struct vs_stripes *all)
{
	if (all->has_begun)
		step(all, all->current);
	all->has_begun = true;
	for (size_t i = 0; i < STRIPES; i++) {
		const struct vs_event *first = all->heads[all->current].event;
		const struct vs_event *other = all->heads[i].event;

		if (other && (!first || other->time < first->time))
			all->current = i;
	}
	return all->heads[all->current].event;
}

uint64_t vs_stripes_packets_read(const struct vs_stripes *all)
{
	uint64_t count = 0;

	for (size_t i = 0; i < STRIPES; i++)
		count += all->heads[i].packets_read;
	return count;
}

bool vs_stripes_broke(const struct vs_stripes *all)
{
	bool broke = false;

	for (size_t i = 0; i < STRIPES; i++)
		broke |= all->stripes[i].broke;
	return broke;
}
