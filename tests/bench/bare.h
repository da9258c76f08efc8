/* Plain LTTng events with the fields of post_send_1 and completion_1. Included many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER verbscope
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/bare.h"

#if !defined(VS_TESTS_BENCH_BARE_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define VS_TESTS_BENCH_BARE_H

#include <lttng/tracepoint.h>

/* The provider's name and the log level get them into the traffic channel. Readers skip them. */
#define BARE(name, ...) \
	LTTNG_UST_TRACEPOINT_EVENT( \
		verbscope, name, LTTNG_UST_TP_ARGS(uint32_t, n), \
		LTTNG_UST_TP_FIELDS(F(32, number) F(16, thread) F(16, in_call) __VA_ARGS__)) \
	LTTNG_UST_TRACEPOINT_LOGLEVEL(verbscope, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
#define F(bits, name) lttng_ust_field_integer(uint##bits##_t, name, n)

/* clang-format off */
BARE(bare_post, F(16, qp) F(32, wqe) F(64, wr_id) F(8, opcode) F(8, flags) F(64, sge_addr)
     F(32, sge_length) F(32, sge_lkey) F(16, site))
BARE(bare_completion, F(16, cq) F(32, cqe) F(64, wr_id) F(8, opcode) F(32, qpn) F(32, byte_len)
     F(8, wc_flags) F(32, empty_polls) F(16, site))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
