/* An event's fields as the bytes that LTTng's metadata declares, in its shortest form. */
#ifndef VS_TESTS_BENCH_ENCODE_H
#define VS_TESTS_BENCH_ENCODE_H

#include "tracepoints/forms.h"

#define PUT(type, value) (at = mempcpy(at, &(type){ (type)(value) }, sizeof(type)))

struct encoded {
	unsigned form; /* an event's id, or an enum vs_form */
	size_t size;
	char bytes[512];
};

/* Exits if it is too long. */
void encode(struct encoded *to, enum vs_event_id id, const struct vs_head *event);

#endif
