#include "replay/ctf/event.h"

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
