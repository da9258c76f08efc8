#include "replay/ctf/event.h"

#include "tracepoints/copying.h"
#include "tracepoints/schema.h"

#include <string.h>

uint32_t vs_event_site(const struct vs_event *event)
{
	static size_t offsets[VS_EVENT_IDS + 1];
	static bool ready;

	for (int id = 0; !ready && id < VS_EVENT_IDS; id++)
		for (const struct vs_field *field = vs_event_fields(id); field->name; field++)
			if (!strcmp(field->name, "site"))
				offsets[id] = field->offset;
	ready = true;
	return offsets[event->id]
		       ? *(const uint32_t *)((const char *)&event->as + offsets[event->id])
		       : 0;
}

struct vs_event *vs_event_copy(const struct vs_event *event)
{
	struct vs_event *copy = vs_alloc(1, sizeof(*copy) + vs_event_extent(event->id, &event->as));

	memcpy(copy, event, offsetof(struct vs_event, as));
	vs_copy_event(&copy->as, (char *)(copy + 1), event->id, &event->as);
	return copy;
}
