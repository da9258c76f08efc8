/*
 * A layer: one library whose calls are recorded. This is all that the model knows of it, and
 * replay/layers/list.h has the list. Functions that may be NULL say so.
 */
#ifndef VS_REPLAY_MODEL_LAYER_H
#define VS_REPLAY_MODEL_LAYER_H

#include "replay/model/describe.h"
#include "replay/model/waits.h"

#include <jansson.h>

/* Something that the trace cannot show. */
struct vs_blind_spot {
	enum { VS_EVENTS_MISSING, VS_CALLS_UNCHECKED, VS_TRAFFIC_UNSEEN } type;
	const char *text;
};

struct vs_coverage {
	struct vs_pool *pool;
	VS_ARRAY(struct vs_blind_spot) blind_spots;
	bool lacks_ranks; /* that ran, and whose events should be in the trace */
	bool has_traffic; /* some layer below the runtime has recorded what was sent */
	bool has_device;  /* an adapter was opened */
};

#define VS_BLIND_SPOT(coverage, type, ...) \
	VS_PUSH((coverage)->blind_spots, \
		(struct vs_blind_spot){ type, vs_text((coverage)->pool, __VA_ARGS__) })

/* What a process has open. The caller owns the `json`. */
struct vs_open_item {
	const char *text;
	json_t *json;
};

struct vs_open_items {
	struct vs_pool *pool;
	VS_ARRAY(struct vs_open_item) all;
};

/* `is_own`: the program made the link itself, and not its runtime. */
typedef void vs_link_visitor(void *data, const struct vs_process *a, const struct vs_process *b,
			     bool is_own);

struct vs_layer {
	unsigned number;
	const char *name, *title; /* in JSON, and in a sentence */
	enum vs_event_id first_event, last_event;

	/* Its zeroed state, which is `layers[number]` of each; and what frees all that it holds. */
	size_t job_size, process_size, thread_size;
	void (*clear_job)(struct vs_job *job);
	void (*clear_process)(struct vs_process *process);
	void (*clear_thread)(struct vs_thread *thread); /* also at a gap; may be NULL */
	size_t (*count_objects)(const struct vs_process *process);

	/* Building the model. All but the first may be NULL. */
	void (*apply)(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at);
	/* A process's first event, and that of its exit. */
	void (*notice)(struct vs_process *process, const struct vs_event *event);
	/* It comes from a thread that answers a capture, or that is still doing the same. */
	bool (*is_report)(enum vs_event_id id);
	/* Whether an event that restates an operation tells what the model lacks. */
	bool (*is_news)(const struct vs_process *process, const struct vs_event *event);
	void (*note_gap)(struct vs_process *process);
	void (*finish)(struct vs_job *job);
	/* As vs_awaited_sender(). */
	const struct vs_process *(*awaited_sender)(const struct vs_process *process,
						   const struct vs_event *event);

	/* Of the event that it has just applied. With no `call`, the event's fields are listed. */
	struct vs_description (*describe)(struct vs_pool *pool, const struct vs_job *job,
					  const struct vs_event *event);

	void (*waits)(struct vs_waits *waits, const struct vs_process *process, int64_t time);
	void (*needs)(struct vs_needs *needs, const struct vs_wait *wait);
	/* What goes on from "in CALL", such as " for a message"; or NULL. It may be NULL. */
	const char *(*awaited_text)(struct vs_pool *pool, const struct vs_wait *wait);
	/* Of a need with an `object`. NULL in a layer that has none. */
	const char *(*need_text)(struct vs_pool *pool, const struct vs_need *need);
	/* Each two processes that have been connected, or have tried to be. It may be NULL. */
	void (*links)(const struct vs_job *job, vs_link_visitor *visit, void *data);

	/* For `replay --at`, under the JSON key `state_key`. It may be NULL. */
	void (*state)(struct vs_open_items *items, const struct vs_process *process);
	const char *state_key, *state_noun;
	/* Adds its blind spots, and returns whether the job had traffic of this layer. */
	bool (*coverage)(struct vs_coverage *coverage, const struct vs_job *job);

	/* Only of a layer that can be a process's runtime. */
	const char *(*function_name)(unsigned function);
	const char *init_call, *finalize_call;
};

/* NULL ends it. */
extern const struct vs_layer *const vs_layers[];

#define VS_EACH_LAYER(layer) \
	for (const struct vs_layer *(layer) = vs_layers[0]; (layer); \
	     (layer) = vs_layers[(layer)->number + 1])
#define VS_TELL_LAYERS(what, ...) \
	VS_EACH_LAYER(told) \
	told->what ? told->what(__VA_ARGS__) : (void)0

#endif
