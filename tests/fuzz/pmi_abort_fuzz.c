/* What the preload reads of PMI-1. The input is one write of a rank to its launcher. */
#include "interpose/agent.h"
#include "interpose/libc.h"
#include "interpose/mlx5/readings.h"
#include "interpose/mpi/call.h"
#include "interpose/process.h"
#include "interpose/ucx/library.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

/* The hooks must not take the place of the C library's functions here. */
#undef VS_EXPORT
#define VS_EXPORT __attribute__((unused)) static
#define exit(...) hooked_exit(__VA_ARGS__)
#define _exit(...) hooked__exit(__VA_ARGS__)
#define _Exit(...) hooked__Exit(__VA_ARGS__)
#define abort(...) hooked_abort(__VA_ARGS__)
#define __assert_fail(...) hooked_assert_fail(__VA_ARGS__)
#define raise(...) hooked_raise(__VA_ARGS__)
#define write(...) hooked_write(__VA_ARGS__)

static struct vs_ev_process_exit said;
static int events;

#undef VS_EMIT
#define VS_EMIT(name, ...) (events++, said = (struct vs_ev_##name){ __VA_ARGS__ })
#include "interpose/sites.h"
#define vs_recording() true
#define vs_enter_if_attached() true
#define vs_leave()
#define vs_agent_last_look() (void)0
#define vs_mlx5_before_failure() (void)0
#define vs_ucx_capture() (void)0
#define vs_has_a_device false
#define vs_mpi_fatal_error(how, code) 0
#define vs_last_stack(caller) 0
#include "interpose/endings.c"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char line[64];
	int code = 0;

	events = 0;
	watch_pmi((const char *)data, size, NULL);
	VS_HOLDS(events == (size >= 9 && !memcmp(data, "cmd=abort", 9)));

	memcpy(&code, data, size < sizeof(code) ? size : sizeof(code));
	watch_pmi(line, (size_t)snprintf(line, sizeof(line), "cmd=abort exitcode=%d\n", code),
		  NULL);
	VS_HOLDS(said.how == VS_ENDING_ABORT_JOB && said.code == code);
	return 0;
}
