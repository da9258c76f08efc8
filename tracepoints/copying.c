#include "tracepoints/copying.h"

#include <string.h>

#define PADDED(size) (((size) + 7) & ~(size_t)7)

#define VS_INTEGER(type, name, base)
#define VS_LABELLED(type, name, table)
#define VS_STR(name) POINTER(name, e->name ? strlen(e->name) + 1 : 0)
#define VS_SEQUENCE(type, name, base) POINTER(name, e->name##_len * sizeof(type))
#define VS_SETUP VS_TRAFFIC

/* An event that a later release added is only a head. */
size_t vs_event_size(enum vs_event_id id)
{
#define VS_TRAFFIC(name, ...) sizeof(struct vs_ev_##name),
	static const size_t sizes[] = {
#include "tracepoints/events.def"
		sizeof(struct vs_head)
	};
#undef VS_TRAFFIC

	return PADDED(sizes[id]);
}

#define POINTER(name, size) +PADDED(size)
#define VS_TRAFFIC(name, ...) \
	static size_t extent_of_##name(const struct vs_ev_##name *e) \
	{ \
		return 0 __VA_ARGS__; \
	}
#include "tracepoints/events.def"
#undef VS_TRAFFIC
#undef POINTER

size_t vs_event_extent(enum vs_event_id id, const void *event)
{
	switch (id) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		return extent_of_##name(event);
#include "tracepoints/events.def"
#undef VS_TRAFFIC
	default:
		return 0;
	}
}

static const void *move(char **room, const void *bytes, size_t size)
{
	char *copy = *room;

	*room += PADDED(size);
	return size ? memcpy(copy, bytes, size) : NULL;
}

#define POINTER(name, size) e->name = move(&room, e->name, size);
#define VS_TRAFFIC(name, ...) \
	static void copy_##name(struct vs_ev_##name *e, char *room, \
				const struct vs_ev_##name *from) \
	{ \
		*e = *from; \
		__VA_ARGS__ \
	}
#include "tracepoints/events.def"
#undef VS_TRAFFIC
#undef POINTER

void vs_copy_event(void *to, char *room, enum vs_event_id id, const void *event)
{
	switch (id) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		copy_##name(to, room, event); \
		break;
#include "tracepoints/events.def"
	default:
		memcpy(to, event, sizeof(struct vs_head));
	}
}
#undef VS_TRAFFIC

static const void *moved(const void *pointer, uintptr_t distance)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it points to where the copy was */
	return pointer ? (const void *)((uintptr_t)pointer + distance) : NULL;
}

#define POINTER(name, size) e->name = moved(e->name, distance);
#define VS_TRAFFIC(name, ...) \
	static void move_##name(struct vs_ev_##name *e, uintptr_t distance) \
	{ \
		__VA_ARGS__ \
	}
#include "tracepoints/events.def"
#undef VS_TRAFFIC

void vs_move_event(enum vs_event_id id, void *event, uintptr_t distance)
{
	switch (id) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		move_##name(event, distance); \
		break;
#include "tracepoints/events.def"
	default:
		break;
	}
}
