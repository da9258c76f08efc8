/* The numbers of the short forms in forms.def, which go on from the events'. */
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

#endif
