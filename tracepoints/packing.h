/*
 * Events as the bytes that LTTng's metadata declares, each in its shortest form. LTTng's own probes
 * make a call for each field, which costs as much as all the rest of an event.
 */
#ifndef VS_TRACEPOINTS_PACKING_H
#define VS_TRACEPOINTS_PACKING_H

#include "tracepoints/events.h"

/* The forms of forms.def are numbered on from the events. */
enum vs_form {
	VS_LAST_FULL_FORM = VS_EVENT_IDS - 1,
#define VS_BRIEF(name, ...) VS_FORM_##name,
#define VS_LIST VS_BRIEF
#include "tracepoints/forms.def"
#undef VS_BRIEF
#undef VS_LIST
	VS_FORMS
};

struct vs_packed {
	unsigned form; /* an event's id, or an enum vs_form */
	size_t size;
	char bytes[4096];
};

/* False if it is too long. With `ends_call`, the form may stand for the call's exit as well. */
bool vs_pack(struct vs_packed *packed, enum vs_event_id id, const struct vs_head *head,
	     uint32_t pid, bool ends_call);
/* `events` is as the provider's emit_list() takes it. The first one's head serves for all. */
void vs_pack_list(struct vs_packed *packed, enum vs_event_id id, const struct vs_head *events,
		  unsigned count);

#endif
