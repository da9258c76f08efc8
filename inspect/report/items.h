/* A single event, as the timeline draws it. */
#ifndef VS_INSPECT_REPORT_ITEMS_H
#define VS_INSPECT_REPORT_ITEMS_H

#include "inspect/timeline/locks.h"
#include "replay/layers/mpi/windows.h"

#include <jansson.h>

/*
 * An item is an array of these, as page/data.js reads it. At first it has its three texts as
 * strings, and in its arrow the numbers of processes.
 */
enum { VS_TIME_AT, VS_UNTIL_AT, VS_KIND_AT, VS_NAME_AT, VS_TEXT_AT, VS_SITE_AT, VS_ARROW_AT = 7 };
enum { VS_ARROW_FROM = 0, VS_ARROW_TO = 2 };

/* For the job's latest event. `access` is the one that it starts, and `far_end` a QP's; or NULL. */
json_t *vs_item_json(const struct vs_job *job, const struct vs_event *event,
		     const struct vs_rma *access, const struct vs_process *far_end);
/* It failed, and that did no harm. */
void vs_excuse_item(json_t *item);
/* For a call whose opening event was not kept. `name` is NULL for one of MPI. */
json_t *vs_call_json(const struct vs_mark *call, const char *name);
json_t *vs_lock_json(const struct vs_hold *hold, bool is_released);

/* Whether a timeline has a place for it. */
bool vs_is_shown(const struct vs_event *event);
bool vs_has_failed(const struct vs_event *event);
/* Of MPI, or of NCCL. */
bool vs_opens_a_call(const struct vs_event *event);
bool vs_opens_a_nccl_call(const struct vs_event *event);
/* It is of a layer that carries the traffic of MPI and NCCL. */
bool vs_is_traffic(const struct vs_event *event);

#endif
