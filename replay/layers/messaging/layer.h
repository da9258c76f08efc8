/* The steps of `struct vs_layer` for a messaging library. A layer may wrap any of them. */
#ifndef VS_REPLAY_LAYERS_MESSAGING_LAYER_H
#define VS_REPLAY_LAYERS_MESSAGING_LAYER_H

#include "replay/layers/messaging/messaging.h"

void vs_messaging_apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at);
bool vs_messaging_is_report(enum vs_event_id id);
bool vs_messaging_is_news(const struct vs_process *process, const struct vs_event *event);
struct vs_description vs_messaging_describe(struct vs_pool *pool, const struct vs_job *job,
					    const struct vs_event *event);
void vs_messaging_needs(struct vs_needs *needs, const struct vs_wait *wait);
const char *vs_messaging_awaited_text(struct vs_pool *pool, const struct vs_wait *wait);
const char *vs_messaging_need_text(struct vs_pool *pool, const struct vs_need *need);

/* These must be told which library they are for. */
void vs_messaging_clear_job(const struct vs_messaging_library *library, struct vs_job *job);
void vs_messaging_clear_process(const struct vs_messaging_library *library,
				struct vs_process *process);
size_t vs_messaging_count_objects(const struct vs_messaging_library *library,
				  const struct vs_process *process);
void vs_messaging_note_gap(const struct vs_messaging_library *library, struct vs_process *process);
void vs_messaging_finish(const struct vs_messaging_library *library, struct vs_job *job);
void vs_messaging_waits(const struct vs_messaging_library *library, struct vs_waits *waits,
			const struct vs_process *process, int64_t time);
void vs_messaging_links(const struct vs_messaging_library *library, const struct vs_job *job,
			vs_link_visitor *visit, void *data);
void vs_messaging_state(const struct vs_messaging_library *library, struct vs_open_items *items,
			const struct vs_process *process);
bool vs_messaging_cover(const struct vs_messaging_library *library, struct vs_coverage *coverage,
			const struct vs_job *job);

/* Defines those of them that no layer wraps, for VS_MESSAGING_STEPS. */
#define VS_DEFINE_MESSAGING_STEPS(library) \
	static void note_gap(struct vs_process *process) \
	{ \
		vs_messaging_note_gap(library, process); \
	} \
	static void finish(struct vs_job *job) \
	{ \
		vs_messaging_finish(library, job); \
	} \
	static void find_waits(struct vs_waits *waits, const struct vs_process *process, \
			       int64_t time) \
	{ \
		vs_messaging_waits(library, waits, process, time); \
	} \
	static void list_links(const struct vs_job *job, vs_link_visitor *visit, void *data) \
	{ \
		vs_messaging_links(library, job, visit, data); \
	} \
	static void list_operations(struct vs_open_items *items, const struct vs_process *process) \
	{ \
		vs_messaging_state(library, items, process); \
	}

#define VS_MESSAGING_STEPS \
	.thread_size = sizeof(struct vs_messaging_thread), .is_report = vs_messaging_is_report, \
	.is_news = vs_messaging_is_news, .note_gap = note_gap, .finish = finish, \
	.waits = find_waits, .needs = vs_messaging_needs, \
	.awaited_text = vs_messaging_awaited_text, .need_text = vs_messaging_need_text, \
	.links = list_links, .state = list_operations

#endif
