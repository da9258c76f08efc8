/*
 * What a process was waiting for at one moment, as far as the model has been built. A wait is a
 * thread in a call or a loop of polls. It has needs, and each need has the ranks that can meet it.
 */
#ifndef VS_REPLAY_MODEL_WAITS_H
#define VS_REPLAY_MODEL_WAITS_H

#include "replay/model/names.h"

struct vs_wait {
	struct vs_mark at; /* `in_call` if it is in the process's runtime */
	const struct vs_layer *layer;
	const struct vs_thread *thread; /* NULL if any may be the one that polls */
	const char *name;
	bool polls;
	bool any;    /* one of its needs would be enough */
	bool hidden; /* it has needs that the model does not know */
	/* Outside the runtime too, its needs name the ranks without which it cannot end. */
	bool is_followed;
	bool is_inner; /* it is only the way in which such a wait's library waits */
	/* The layer's own. */
	unsigned kind;
	const void *object;
};

static inline bool vs_is_followed(const struct vs_wait *wait)
{
	return wait->at.in_call || wait->is_followed;
}

struct vs_waits {
	VS_ARRAY(struct vs_wait) all;
};

/* Ranks that many needs may share, such as those that have yet to enter one collective call. */
struct vs_suppliers {
	size_t number; /* from 0, in the order of their making */
	struct vs_processes ranks;
	const char *what;     /* is awaited from them; NULL if only one wait has this need */
	bool has_strangers;   /* others that could supply it are not in the trace */
	int64_t intact_since; /* the latest of theirs */
	const struct vs_process *wrapped; /* one of them whose oldest events are gone, or NULL */
	bool is_unsure;			  /* a ring has taken some of what they did */
};

/* One thing that a wait lacks. */
struct vs_need {
	const struct vs_wait *wait;
	const void *object; /* the layer's operation, or NULL */
	struct vs_mark at;  /* where that was started */
	const char *call;   /* that started it, unless that is a call of the runtime */
	const struct vs_suppliers *from;
	bool any;   /* one of them would do */
	bool loose; /* it may be met without another call of theirs */
	bool gives; /* it is to hand something over, and not to get something */
	bool is_unsure;

	/*
	 * If set, the suppliers have done their part, but the operation moves only while they call
	 * this: the layer's library, or the one object of it that is the `driver`.
	 */
	const char *undriven;
	const void *driver;	    /* NULL for any wait of the layer */
	struct vs_mark counterpart; /* the supplier's own operation, if it has one */
	const char *counterpart_call;
};

/* The needs of many waits. It starts out zeroed. */
struct vs_needs {
	VS_ARRAY(struct vs_need) all;
	struct vs_map suppliers;
	struct vs_pool pool;
};

/* Oldest first, and inner ones last. What other layers wait for inside the runtime is left out. */
void vs_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time);

/* That of `main`; or if it has called pthread_exit, the likeliest to carry on its work. Or NULL. */
const struct vs_thread *vs_first_thread(const struct vs_process *process);
/* The thread that returned from the runtime last, or else the first; NULL if none is known. */
const struct vs_thread *vs_main_thread(const struct vs_process *process);
/* By its capture: it has exited, or it sleeps on a lock or in a join, for one of its siblings. */
bool vs_is_passive(const struct vs_thread *thread);

/* The call's name, with its number if it is collective. */
const char *vs_wait_name(struct vs_pool *pool, const struct vs_wait *wait);
/* "in CALL for a message from rank 1 with tag 7", "polling CALL for ...". */
const char *vs_wait_text(struct vs_pool *pool, const struct vs_wait *wait);
/* The wait's mark, with the whole stack where a capture saw the thread inside that call. */
struct vs_mark vs_wait_mark(const struct vs_wait *wait);

/* The call that started its operation. */
const char *vs_need_call(const struct vs_need *need);
/* How many of its suppliers there are, but for the waiter itself in a set that others share. */
size_t vs_count_others(const struct vs_need *need);
void vs_needs_clear(struct vs_needs *needs);

/* For the layers. Those of one `owner` and `part` are the same; the caller fills in new ones. */
struct vs_suppliers *vs_suppliers_of(struct vs_needs *needs, const void *owner, unsigned part,
				     bool *is_new);
/* A process that is NULL or no rank is a stranger. */
void vs_add_supplier(struct vs_suppliers *suppliers, const struct vs_process *process);
const struct vs_suppliers *vs_only_supplier(struct vs_needs *needs,
					    const struct vs_process *process);
/* For a wait that does not say whom it is for. */
const struct vs_suppliers *vs_any_supplier(struct vs_needs *needs, const struct vs_job *job);
/* The call in which a capture found the thread asleep on descriptors, or NULL. */
const char *vs_descriptor_call(const struct vs_thread *thread);
/* Whether a call that the thread is blocked in is the program's own. */
bool vs_is_blocked_in(const struct vs_thread *thread, const struct vs_layer *layer);

#endif
