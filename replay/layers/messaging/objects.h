/* Endpoints, peers and queues: the events that make and close them. For the rest of this folder. */
#ifndef VS_REPLAY_LAYERS_MESSAGING_OBJECTS_H
#define VS_REPLAY_LAYERS_MESSAGING_OBJECTS_H

#include "replay/layers/messaging/messaging.h"

#define vs_library_in(job, event) vs_library_of((job)->events_of[(event)->id].layer)

void vs_add_endpoint(const struct vs_messaging_library *library,
		     const struct vs_ev_ucp_worker *event, const struct vs_mark *at);
void vs_add_remote(const struct vs_messaging_library *library, const struct vs_ev_ucp_ep *event,
		   const struct vs_mark *at);
void vs_close_object(const struct vs_messaging_library *library, uint32_t object,
		     const struct vs_mark *at);
/* NULL for 0. */
struct vs_polled_queue *vs_queue_numbered(struct vs_messaging_process *own, uint32_t id);
/* Where the operation's completion is polled for; or NULL. */
struct vs_polled_queue *vs_queue_of(const struct vs_posted *post);
/* Lists the post's endpoint in that queue. */
void vs_bind_queue_of(const struct vs_posted *post);

/* Takes it out of its endpoint's list, and frees it. Its message stays. */
void vs_free_operation(void *operation);

#endif
