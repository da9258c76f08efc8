/* An event in words. */
#ifndef VS_REPLAY_MODEL_DESCRIBE_H
#define VS_REPLAY_MODEL_DESCRIBE_H

#include "replay/model/job.h"

struct vs_description {
	const char *call; /* a function, or a word such as "completion" */
	const char *text;
};

/* For the event that the job has just applied. */
struct vs_description vs_describe(struct vs_pool *pool, const struct vs_job *job,
				  const struct vs_event *event);

/* For the layers. All fields but those in `skip`, which has a space on either side of each name. */
const char *vs_list_fields(struct vs_pool *pool, const struct vs_event *event, const char *skip);
/* Who sent what the latest event received, or NULL. */
const char *vs_sender_text(struct vs_pool *pool, const struct vs_job *job);

#endif
