#include "tracepoints/keeper.h"

#include "base/clock.h"
#include "tracepoints/copying.h"
#include "tracepoints/mpi_calls.h"
#include "tracepoints/schema.h"

#define HASH_NONFATAL_OOM 1
#include <stdalign.h>
#include <sys/param.h>
#include <uthash.h>

/* A checkpoint comes after a quarter of the ring, and may take as much itself. */
#define SHARE 4
/* LTTng's header of an event. */
#define HEADER_BYTES 6

enum family { OBJECT = 1, COMMUNICATOR, OPERATION };

struct kept {
	uint64_t key;
	enum vs_event_id id;
	uint64_t time;
	size_t bytes;
	UT_hash_handle hh;
	alignas(uint64_t) char event[]; /* followed by its sequences and strings */
};

static struct keeper {
	uint64_t ring, set_up, since_checkpoint, kept_bytes;
	uint32_t last_resident[OPERATION]; /* the highest number in the set-up channel */
	struct kept *kept;		   /* oldest first */
} keeper;

static uint64_t key_of(enum family family, uint32_t number)
{
	return (uint64_t)family << 32 | number;
}

static struct kept *find(uint64_t key)
{
	struct kept *kept;

	HASH_FIND(hh, keeper.kept, &key, sizeof(key), kept);
	return kept;
}

static void forget(struct kept *kept)
{
	if (!kept)
		return;
	keeper.kept_bytes -= kept->bytes;
	HASH_DEL(keeper.kept, kept);
	free(kept);
}

void vs_keeper_start(uint64_t ring)
{
	/* In the child of a fork the allocator may be locked, so what was kept is not freed. */
	keeper = (struct keeper){ .ring = ring };
}

/* No less than it takes in the trace. */
static size_t size_of(enum vs_event_id id, const void *event)
{
	return vs_event_size(id) + vs_event_extent(id, event);
}

static void keep(uint64_t key, enum vs_event_id id, const void *event, size_t size)
{
	struct kept *kept = malloc(sizeof(*kept) + size);

	if (!kept)
		return;
	*kept = (struct kept){ .key = key,
			       .id = id,
			       .time = vs_now(),
			       .bytes = size + vs_event_size(VS_EV_restated) +
					2 * (size_t)HEADER_BYTES };
	vs_copy_event(kept->event, kept->event + vs_event_size(id), id, event);
	HASH_ADD(hh, keeper.kept, key, sizeof(key), kept);
	if (!kept->hh.tbl) {
		free(kept);
		return;
	}
	keeper.kept_bytes += kept->bytes;
	while (keeper.kept && keeper.kept_bytes > keeper.ring / SHARE)
		forget(keeper.kept);
}

static uint16_t function_of(const struct kept *kept)
{
	return ((const struct vs_ev_mpi_enter *)kept->event)->function;
}

static bool outlives_its_call(const struct kept *kept, const struct vs_ev_mpi_exit *exit)
{
	const struct vs_mpi_info *info = vs_mpi_info(function_of(kept));

	return kept->id != VS_EV_mpi_enter && kept->id != VS_EV_mpi_wait && !exit->error &&
	       !vs_mpi_blocks(info) && info->kind != VS_KIND_PROBE;
}

/* The call's events are the latest, but for those of other threads. */
static void end_call(const struct vs_ev_mpi_exit *exit)
{
	struct kept *kept =
		keeper.kept ? ELMT_FROM_HH(keeper.kept->hh.tbl, keeper.kept->hh.tbl->tail) : NULL;

	for (struct kept *older; kept && exit->head.call; kept = older) {
		struct vs_head *head = (struct vs_head *)kept->event;

		older = kept->hh.prev;
		if ((int32_t)(head->seq - exit->head.call) < 0)
			break;
		if (kept->key >> 32 != OPERATION || head->call != exit->head.call)
			continue;
		if (outlives_its_call(kept, exit))
			head->call = 0;
		else
			forget(kept);
	}
}

static void follow_mpi(enum vs_event_id id, const union vs_payload *as, size_t size)
{
	if (id == VS_EV_mpi_done)
		forget(find(key_of(OPERATION, as->mpi_done.op)));
	if (id == VS_EV_mpi_exit)
		end_call(&as->mpi_exit);
	if (id == VS_EV_mpi_wait && as->mpi_wait.function == VS_MPI_Request_free &&
	    as->mpi_wait.ops_len)
		forget(find(key_of(OPERATION, *as->mpi_wait.ops)));
	if (id == VS_EV_mpi_send || id == VS_EV_mpi_recv || id == VS_EV_mpi_collective ||
	    id == VS_EV_mpi_enter || id == VS_EV_mpi_wait)
		keep(key_of(OPERATION, as->head.seq), id, as, size);
}

static bool is_spent(void)
{
	return keeper.set_up >= keeper.ring;
}

static bool made(enum family family, uint32_t number, enum vs_event_id id, const void *event,
		 size_t size)
{
	if (!number)
		return is_spent();
	if (!is_spent() || number <= keeper.last_resident[family]) {
		keeper.last_resident[family] = MAX(keeper.last_resident[family], number);
		return false;
	}
	/* A region can be registered anew. */
	forget(find(key_of(family, number)));
	keep(key_of(family, number), id, event, size);
	return true;
}

/* An object's end goes where its beginning went. Numbers rise. */
static bool ended(enum family family, uint32_t number)
{
	forget(find(key_of(family, number)));
	return is_spent() && number > keeper.last_resident[family];
}

static bool set_up_passes(enum vs_event_id id, const union vs_payload *as, size_t size)
{
	switch (id) {
	case VS_EV_mr_reg:
		return made(OBJECT, as->mr_reg.mr, id, as, size);
	case VS_EV_ah_create:
		return made(OBJECT, as->ah_create.ah, id, as, size);
	case VS_EV_mpi_comm:
		return made(COMMUNICATOR, as->mpi_comm.comm, id, as, size);
	case VS_EV_mpi_comm_free:
		return ended(COMMUNICATOR, as->mpi_comm_free.comm);
	case VS_EV_destroy:
		if (as->destroy.error)
			return is_spent();
		return (as->destroy.verb == VS_VERB_DEREG_MR ||
			as->destroy.verb == VS_VERB_DESTROY_AH) &&
		       ended(OBJECT, as->destroy.object);
	default:
		return is_spent();
	}
}

static bool may_pass(enum vs_event_id id)
{
#define IS(name) id == VS_EV_##name ||
	return VS_PASSING_EVENTS(IS) false;
}

bool vs_keeper_note(enum vs_event_id id, const struct vs_head *event)
{
	const union vs_payload *as = (const union vs_payload *)event;
	bool is_set_up = vs_event_is_setup(id);
	size_t size;

	if (is_set_up && !may_pass(id))
		return false;
	size = size_of(id, event);
	if (is_set_up && !set_up_passes(id, as, size)) {
		keeper.set_up += size + HEADER_BYTES;
		return false;
	}
	follow_mpi(id, as, size);
	vs_keeper_count(size);
	return true;
}

void vs_keeper_count(size_t bytes)
{
	keeper.since_checkpoint += bytes + HEADER_BYTES;
}

void vs_keeper_checkpoint(void (*write)(enum vs_event_id id, struct vs_head *event))
{
	if (keeper.since_checkpoint < keeper.ring / SHARE)
		return;
	keeper.since_checkpoint = 0;
	for (struct kept *kept = keeper.kept; kept; kept = kept->hh.next) {
		struct vs_head *head = (struct vs_head *)kept->event;
		struct vs_ev_restated marker = { { .tid = head->tid }, head->seq, kept->time };

		write(VS_EV_restated, &marker.head);
		write(kept->id, head);
		head->seq = marker.first_seq;
	}
}
