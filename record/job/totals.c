#include "record/job/totals.h"

#include "record/lttng/tracing.h"

#define SUM(page, name) \
	({ \
		uint64_t sum = 0; \
\
		for (int set = 0; set < VS_TOTALS_SETS; set++) \
			sum += (page)->totals[set].name; \
		(int64_t) sum; \
	})

void vs_report_totals(const struct vs_page *page, pid_t pid)
{
	int64_t calls[VS_MPI_FUNCTIONS], bytes[VS_MPI_FUNCTIONS];
	uint32_t functions[VS_MPI_FUNCTIONS];
	uint16_t used = 0;

	for (uint32_t function = 0; function < VS_MPI_FUNCTIONS; function++) {
		functions[used] = function;
		calls[used] = SUM(page, functions[function].calls);
		bytes[used] = SUM(page, functions[function].bytes);
		used += calls[used] || bytes[used];
	}
	if (page->unplaced || (!used && !SUM(page, sends) && !SUM(page, receives)))
		return;
	VS_EMIT(process_totals, .pid = (uint32_t)pid, .functions = functions, .functions_len = used,
		.calls = calls, .calls_len = used, .message_bytes = bytes,
		.message_bytes_len = used, .messages_sent = SUM(page, messages_sent),
		.bytes_sent = SUM(page, bytes_sent),
		.messages_received = SUM(page, messages_received),
		.bytes_received = SUM(page, bytes_received), .collectives = SUM(page, collectives),
		.sends = SUM(page, sends), .send_bytes = SUM(page, send_bytes),
		.receives = SUM(page, receives));
}
