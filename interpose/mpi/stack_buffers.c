#include "interpose/mpi/stack_buffers.h"

#include "interpose/sites.h"

/* Each costs an unwinding, and a set-up event that the trace never drops. */
#define MOST_FOR_A_SITE 32
#define MOST_IN_ALL 2048
#define SITES 1024
#define REMEMBERED 1024

/* Threads that race here place a buffer twice, or a few too many. */
static _Atomic uint64_t placed[REMEMBERED];
static _Atomic uint8_t placed_at_site[SITES];
static _Atomic unsigned placed_in_all;

static __attribute__((noinline)) void place(const struct vs_call *call, uintptr_t buffer,
					    uint64_t hash)
{
	VS_POKE(placed[hash % REMEMBERED], hash);
	placed_at_site[call->site % SITES]++;
	if (placed_in_all < MOST_IN_ALL && placed_in_all++ < MOST_IN_ALL)
		vs_emit_frame_of(call->caller, buffer);
}

void vs_place_stack_buffer(const struct vs_call *call, uintptr_t buffer)
{
	bool is_sent = buffer == vs_word(call, 'b');
	uint32_t count = (uint32_t)vs_word(call, is_sent || !vs_has(call, 'C') ? 'c' : 'C');
	uint64_t hash = vs_mix(buffer, (uint64_t)call->site << 32 | count);

	if (VS_UNLIKELY(VS_PEEK(placed[hash % REMEMBERED]) != hash) &&
	    VS_PEEK(placed_at_site[call->site % SITES]) < MOST_FOR_A_SITE)
		place(call, buffer, hash);
}
