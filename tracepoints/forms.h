/* The short forms of forms.def. Their numbers go on from the events'. */
#ifndef VS_TRACEPOINTS_FORMS_H
#define VS_TRACEPOINTS_FORMS_H

#include "tracepoints/events.h"

enum vs_form {
	VS_LAST_FULL_FORM = VS_EVENT_IDS - 1,
#define VS_BRIEF(name, ...) VS_FORM_##name,
#define VS_LIST VS_BRIEF
#include "tracepoints/forms.def"
#undef VS_BRIEF
#undef VS_LIST
	VS_FORMS
};

/* vs_fits_FORM(): whether the form can stand for the event, but for its head. */
#define VS_INTEGER(type, name, base) &&(type)e->name == e->name
#define VS_LABELLED(type, name, table)
#define VS_ONLY(type, name, base)
#define VS_LIST(...)
#define VS_BRIEF(name, event, condition, ...) \
	static inline __attribute__((always_inline)) bool vs_fits_##name( \
		const struct vs_ev_##event *e, bool ends_call) \
	{ \
		return (condition)__VA_ARGS__; \
	}
#include "tracepoints/forms.def"
#undef VS_INTEGER
#undef VS_LABELLED
#undef VS_ONLY
#undef VS_LIST
#undef VS_BRIEF

#endif
