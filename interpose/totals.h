/* Counting for the whole run, between vs_enter() and vs_leave(). `stats` counts events alike. */
#ifndef VS_INTERPOSE_TOTALS_H
#define VS_INTERPOSE_TOTALS_H

#include "interpose/self.h"

/* `total` is in this thread's set. */
VS_INLINE void vs_add_to_total(uint64_t *total, uint64_t amount)
{
	if (__builtin_expect(vs_self.shares_totals, 0))
		__atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
	else
		*total += amount;
}

#define VS_TOTAL(name, amount) vs_add_to_total(&vs_self.totals->name, amount)

/* A count or a size below 0 is not known, or is the program's mistake. */
VS_INLINE void vs_total_send(unsigned function, int peer, int64_t count, int64_t size)
{
	uint64_t bytes = size > 0 ? (uint64_t)count * (uint64_t)size : 0;

	if (peer < 0 || count < 0)
		return;
	VS_TOTAL(messages_sent, 1);
	VS_TOTAL(bytes_sent, bytes);
	VS_TOTAL(functions[function].bytes, bytes);
}

VS_INLINE void vs_total_receive(unsigned function, int peer, int64_t size)
{
	uint64_t bytes = size > 0 ? (uint64_t)size : 0;

	if (peer == VS_PROC_NULL)
		return;
	VS_TOTAL(messages_received, 1);
	VS_TOTAL(bytes_received, bytes);
	VS_TOTAL(functions[function].bytes, bytes);
}

VS_INLINE void vs_total_post(uint64_t bytes)
{
	VS_TOTAL(sends, 1);
	VS_TOTAL(send_bytes, bytes);
}

#endif
