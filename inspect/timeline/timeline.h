/* Prints what `replay` shows: an event, or a rank's state at one moment. */
#ifndef VS_INSPECT_TIMELINE_TIMELINE_H
#define VS_INSPECT_TIMELINE_TIMELINE_H

#include "replay/model/job.h"

#include <jansson.h>

/* For the event that the job has just applied. */
void vs_print_event(const struct vs_job *job, const struct vs_event *event);
json_t *vs_event_json(const struct vs_job *job, const struct vs_event *event);

/* `layers` has a bit for each whose open items are wanted, by its number. */
void vs_print_state(const struct vs_process *process, int64_t time, unsigned layers);
json_t *vs_state_json(const struct vs_process *process, int64_t time, unsigned layers);

#endif
