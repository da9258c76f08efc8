/* The UCX that the job has loaded: its functions, and how much of it can be hooked. */
#ifndef VS_INTERPOSE_UCX_LIBRARY_H
#define VS_INTERPOSE_UCX_LIBRARY_H

#include "interpose/resolve.h"
#include "tracepoints/events.h"

#include <ucp/api/ucp.h>

/* The section lets vs_ucx_examine() look all of them up at once. */
#define VS_UCX(function) \
	({ \
		static struct vs_symbol symbol __attribute__(( \
			section("vs_ucx_symbols"), aligned(8))) = { .name = #function }; \
\
		(__typeof__(&(function)))vs_resolve(&symbol); \
	})

struct vs_ucx {
	bool hooks_ucp, hooks_uct;
	bool fills_recv_info; /* when a receive finishes at once */
	/* It was linked with -Bsymbolic, so its older calls do not pass the hooks of the newer. */
	bool binds_itself;
};

/* All false until vs_ucx_examine(). */
extern struct vs_ucx vs_ucx;

/* After vs_enter(), whenever a worker or an interface is made. Emits `ucp_library` the first time.
 */
void vs_ucx_examine(void);
/* Emits it again: some operations will be missing, or misplaced. `why` goes on from "UCX: ". */
void vs_ucx_note_partial(const char *why);
/* For the agent, and as the process ends. */
void vs_ucx_capture(void);

const char *vs_ucx_status_text(ucs_status_t status);
enum vs_op_failure vs_ucx_failure(ucs_status_t status);

#endif
