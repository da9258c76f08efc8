/* Every object of verbs that lives, whatever its type: where it was made, and what it uses. */
#ifndef VS_REPLAY_LAYERS_VERBS_OBJECTS_H
#define VS_REPLAY_LAYERS_VERBS_OBJECTS_H

#include "replay/model/job.h"

struct vs_object {
	uint32_t id;
	enum vs_event_id made_by;
	struct vs_mark made;
	uint32_t uses[4]; /* other objects, or 0 */
};

/* Some objects of one type. */
struct vs_objects {
	size_t count;
	struct vs_object first;
};

/* "QP"; NULL for an event that makes no object. */
const char *vs_object_noun(enum vs_event_id made_by);
const char *vs_object_maker(enum vs_event_id made_by);
/* Those that keep it from being destroyed, of the type of the first that does. */
struct vs_objects vs_users_of(const struct vs_process *process, uint32_t id);
/* Those of this type from the place that made the most of them. `*all` counts all places. */
struct vs_objects vs_most_made(const struct vs_process *process, enum vs_event_id made_by,
			       size_t *all);

/* For the rest of the layer. It ignores events that neither make nor destroy an object. */
void vs_track_object(const struct vs_event *event, const struct vs_mark *at);

#endif
