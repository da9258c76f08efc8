/* What the timelines ask of an event, whichever layer it is of. The job has just applied it. */
#ifndef VS_INSPECT_TIMELINE_EVENTS_H
#define VS_INSPECT_TIMELINE_EVENTS_H

#include "replay/layers/mpi/windows.h"
#include "replay/layers/ucx/transports.h"

#define VS_NO_LAYER "process"

/* Its layer's name, or VS_NO_LAYER. */
const char *vs_layer_name(const struct vs_job *job, enum vs_event_id id);
/* It only serves to give other events their source lines, times or objects. */
bool vs_is_bookkeeping(const struct vs_job *job, const struct vs_event *event);
/* The process at its other end, as far as the model knows by now; or NULL. */
const struct vs_process *vs_peer_of(const struct vs_job *job, const struct vs_event *event);
/* The access or call of an epoch that it opens or returns from, if the model follows that. */
const struct vs_window_call *vs_window_call_of(const struct vs_job *job,
					       const struct vs_event *event);
/* Its data flows from its target to its origin. */
bool vs_only_fetches(const struct vs_rma *access);
/* Of UCT's posts, arrivals, completions, refusals and errors; else NULL. */
const struct vs_uct_interface *vs_interface_of(const struct vs_job *job,
					       const struct vs_event *event);
/* In the library's words, if it is an error of UCX, libfabric or NCCL; else NULL. */
const char *vs_library_error(const struct vs_event *event);

/*
 * The send of UCX or libfabric that an arrow should lead here from, or NULL. A message has none if
 * it has one already: as MPI's point-to-point message above, or as a send of verbs below.
 */
const struct vs_mark *vs_delivered_send(const struct vs_job *job, const struct vs_event *event);
/* Whether its reads and writes of remote memory have their arrows in verbs. */
bool vs_posts_through_verbs(const struct vs_endpoint *endpoint);

#endif
