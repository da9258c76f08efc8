/* What we keep beside UCT's interfaces and endpoints. */
#ifndef VS_INTERPOSE_UCX_INTERFACES_H
#define VS_INTERPOSE_UCX_INTERFACES_H

#include "interpose/ucx/workers.h"

#include <uct/api/uct.h>

struct vs_am_handler {
	struct vs_uct_iface *iface;
	uct_am_callback_t _Atomic callback;
	void *_Atomic argument;
};

struct vs_uct_iface {
	uint32_t id, worker;
	struct vs_poll_queue *_Atomic queue; /* its worker's, once that is made */
	uct_iface_ops_t real;
	uint64_t transport, device; /* digests of its name, and of its device's address */
	size_t device_length, iface_length, ep_length; /* of addresses */
	uint64_t address;			       /* the latest that was recorded */
	uct_error_handler_t error_handler;
	void *error_argument;
	struct vs_am_handler handlers[UCT_AM_ID_MAX];
	struct vs_uct_iface *sibling; /* that was opened before it, for the same worker */
};

/* UCT may call the error handler before the interface has an address, so its record lies apart. */
struct vs_uct_iface_handle {
	struct vs_handle handle;
	struct vs_uct_iface *_Atomic iface; /* NULL if it is not hooked */
};

struct vs_uct_ep {
	struct vs_handle handle;
	_Atomic uint32_t id; /* 0 once it is destroyed */
	_Atomic bool is_full;
};

extern const char vs_uct_iface_kind, vs_uct_ep_kind;

/* Never NULL for an interface through whose table a hook was reached. */
static inline struct vs_uct_iface *vs_uct_iface_of(uct_iface_h handle)
{
	const struct vs_uct_iface_handle *found = vs_handle_find(&vs_uct_iface_kind, handle);

	return found ? found->iface : NULL;
}

static inline uint32_t vs_uct_ep_id(uct_ep_h handle)
{
	const struct vs_uct_ep *ep = vs_handle_find(&vs_uct_ep_kind, handle);

	return ep ? VS_PEEK(ep->id) : 0;
}

/* After vs_enter(). */
void vs_emit_uct_error(const struct vs_uct_iface *iface, uct_ep_h ep, enum vs_uct_function function,
		       ucs_status_t status, const void *caller);

/* In traffic.c: puts hooks in the table, whose functions `iface` keeps. */
void vs_patch_uct_posts(uct_iface_ops_t *table);
ucs_status_t vs_uct_arrived(void *arg, void *data, size_t length, unsigned flags);

#endif
