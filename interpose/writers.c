#include "interpose/writers.h"

#include "interpose/remote.h"
#include "interpose/status.h"

#include <libgen.h>
#include <stdio.h>

static struct vs_thread_status unseen;
static struct vs_totals uncounted;
static struct vs_writer stand_in;
static const _Atomic uint32_t no_tick;

#define NEW_THREAD \
	{ \
		.writer = &stand_in, .status = &unseen, .totals = &uncounted, .tick = UINT32_MAX \
	}
VS_THREAD_LOCAL struct vs_thread vs_self = NEW_THREAD;
const _Atomic uint32_t *vs_tick = &no_tick;

static struct vs_journal journal;
static struct vs_writer writers[VS_MAX_WRITERS];
/* The page says the same, but the job can overwrite that. */
static atomic_bool is_taken[VS_MAX_WRITERS];
static pthread_key_t key;
static bool has_key;

/* A later destructor of the thread may still emit, and then takes a writer anew. */
static void give_back(void *writer)
{
	struct vs_writer *own = vs_self.writer;

	if (writer != own)
		return;
	vs_self.busy = true;
	atomic_signal_fence(memory_order_seq_cst);
	vs_self.writer = &stand_in;
	vs_self.status = &unseen;
	vs_self.totals = &uncounted;
	vs_self.errno_at = NULL;
	vs_self.call = 0;
	own->status->waiting = 0;
	own->status->polled_ns = 0;
	own->status->tid = 0;
	is_taken[own->number] = false;
	atomic_signal_fence(memory_order_seq_cst);
	vs_self.busy = false;
}

/* Early, as the C library allocates for all but the first few keys. */
__attribute__((constructor)) static void make_key(void)
{
	has_key = has_key || !pthread_key_create(&key, give_back);
}

bool vs_has_writer(void)
{
	return vs_self.writer != &stand_in;
}

static void take(uint32_t number)
{
	struct vs_writer *writer = &writers[number];
	uint32_t used = vs_page->writers;

	writer->number = (uint16_t)number;
	writer->journal = journal.settings ? &journal : NULL;
	writer->has_counter = journal.settings && journal.settings->has_counter;
	writer->status = vs_self.status = &vs_page->threads[number];
	writer->status->tid = (int32_t)vs_self.tid;
	vs_self.shares_totals = number >= VS_TOTALS_SETS - 1;
	vs_self.totals = &vs_page->totals[vs_self.shares_totals ? VS_TOTALS_SETS - 1 : number];
	while (used <= number &&
	       !atomic_compare_exchange_weak(&vs_page->writers, &used, number + 1))
		;
	vs_self.writer = writer;
	if (has_key)
		pthread_setspecific(key, writer);
}

void vs_take_writer(void)
{
	for (uint32_t number = 0; !vs_has_writer() && number < VS_MAX_WRITERS; number++)
		if (!is_taken[number] && !atomic_exchange(&is_taken[number], true))
			take(number);
}

static void drop_parents_writers(void)
{
	for (uint32_t number = 0; number < VS_MAX_WRITERS; number++) {
		if (writers[number].status) {
			vs_unmap_rings(&writers[number]);
			writers[number] = (struct vs_writer){ 0 };
		}
		is_taken[number] = false;
	}
	vs_clear_threads(vs_page);
}

bool vs_start_writers(void)
{
	char pages[VS_JOURNAL_PATH_SIZE];

	make_key();
	if (journal.image)
		drop_parents_writers();
	journal.image = vs_now();
	if (vs_pages_folder()) {
		snprintf(pages, sizeof(pages), "%s", vs_pages_folder());
		if (vs_has_other_pids(pages) || !vs_open_journal(&journal, dirname(pages)))
			return false;
		vs_tick = &journal.settings->tick;
	}
	vs_take_writer();
	return !journal.settings || vs_make_rings(vs_self.writer);
}

uint64_t vs_image(void)
{
	return journal.image;
}

void vs_forget_self(void)
{
	vs_self = (struct vs_thread)NEW_THREAD;
}
