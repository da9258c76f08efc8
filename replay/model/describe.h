/* An event in words. */
#ifndef VS_REPLAY_MODEL_DESCRIBE_H
#define VS_REPLAY_MODEL_DESCRIBE_H

#include "replay/model/job.h"
#include "replay/model/phrase.h"

struct vs_description {
	const char *call; /* a function, or a word such as "completion" */
	const char *text;
};

/* For the event that the job has just applied. */
struct vs_description vs_describe(struct vs_pool *pool, const struct vs_job *job,
				  const struct vs_event *event);

/* For the layers, in tables by event: its name, and a pattern of phrase.h for its text. */
struct vs_wording {
	const char *call, *pattern;
};

/* With no `call` in the wording, the description has none either. */
struct vs_description vs_word(struct vs_pool *pool, const struct vs_event *event,
			      struct vs_wording wording);
/* Who sent what the latest event received, or NULL. */
const char *vs_sender_text(struct vs_pool *pool, const struct vs_job *job);

#endif
