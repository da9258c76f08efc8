/*
 * Emitting events, between vs_enter() and vs_leave(). Under a recorder they go to the thread's
 * rings in the journal; without one, straight to LTTng. Each function fills in the event's head and
 * returns its `seq`, which numbers the calling thread's events.
 */
#ifndef VS_INTERPOSE_EMIT_H
#define VS_INTERPOSE_EMIT_H

#include "interpose/self.h"

uint32_t vs_emit(enum vs_event_id id, struct vs_head *event);
/* Opens an MPI call, unless this thread has one open. */
uint32_t vs_emit_in_call(enum vs_event_id id, struct vs_head *event);
/* Leaves a held-back MPI poll unannounced. `call` may be VS_OPENS_CALL. */
uint32_t vs_emit_as(uint32_t tid, uint32_t call, enum vs_event_id id, struct vs_head *event);
/* The same. `flags` is 0 or VS_ENDS_CALL. */
uint32_t vs_emit_flagged(uint32_t tid, uint32_t call, enum vs_event_id id, struct vs_head *event,
			 unsigned flags);

#define VS_EVENT(name, ...) VS_EV_##name, &(struct vs_ev_##name){ __VA_ARGS__ }.head
#define VS_EMIT(name, ...) vs_emit(VS_EVENT(name, __VA_ARGS__))

/* No short form is larger. */
#define VS_LARGEST_BRIEF 88

/* Whether this thread can write a short form now, with no call to any function. */
VS_INLINE bool vs_is_ready(void)
{
	const struct vs_writer *writer = vs_self.writer;

	return VS_LIKELY(writer->has_counter) && VS_LIKELY(!writer->checkpoint_is_due) &&
	       vs_has_room(&writer->rings[VS_TRAFFIC_RING], VS_LARGEST_BRIEF);
}

/* Whether the record had room. `id` has its flags, and `tid` and `call` are in scope. */
#define VS_WRITE(form, id, e, seq, is_ready) \
	({ \
		struct vs_writer *writer = vs_self.writer; \
		struct vs_ring *ring = &writer->rings[VS_TRAFFIC_RING]; \
		size_t size = vs_record_size_##form(e); \
		bool has_room = ((is_ready) && size <= VS_LARGEST_BRIEF) || \
				(size <= VS_LARGEST_RECORD && vs_has_room(ring, size)); \
		char *at = ring->at; \
\
		if (has_room) { \
			struct vs_record record = \
				vs_begin_record(writer, ring, id, size, tid, call, \
						vs_stamp((is_ready) || writer->has_counter)); \
\
			vs_put_##form(at, &record, e); \
			*(seq) = vs_end_record(writer, ring, at, &record); \
		} \
		has_room; \
	})

/* False if the event has no short form that fits, or there is no room. */
VS_INLINE bool vs_write_briefly(uint32_t tid, uint32_t call, enum vs_event_id id, const void *event,
				unsigned flags, uint32_t *seq, bool is_ready)
{
#define VS_LIST(...)
#define VS_BRIEF(name, full, ...) \
	if (id == VS_EV_##full && VS_LIKELY(vs_fits_##name(event, flags))) \
		return VS_WRITE(name, VS_FORM_##name | flags, event, seq, is_ready);
#include "tracepoints/forms.def"
#undef VS_BRIEF
	return false;
}

VS_INLINE bool vs_has_short_form(enum vs_event_id id, const void *event)
{
#define VS_BRIEF(name, full, ...) \
	if (id == VS_EV_##full && VS_LIKELY(vs_fits_##name(event, false))) \
		return true;
#include "tracepoints/forms.def"
#undef VS_LIST
#undef VS_BRIEF
	return false;
}

/* For an event that has a short form, once vs_is_ready(). */
VS_INLINE void vs_emit_briefly(enum vs_event_id id, const void *event)
{
	uint32_t seq;

	if (vs_self.call == VS_OPENS_CALL)
		__builtin_unreachable();
	vs_write_briefly(vs_self.tid, vs_self.call, id, event, 0, &seq, true);
}

/*
 * vs_emit_NAME(tid, call, &event) is vs_emit_as() inlined, for each event of traffic. It changes
 * neither the event nor errno. The slow way takes a copy, so that the fast one can keep all in
 * registers.
 */
#define VS_TRAFFIC(name, ...) \
	VS_INLINE uint32_t vs_emit_flagged_##name(uint32_t tid, uint32_t call, \
						  const struct vs_ev_##name *e, unsigned flags) \
	{ \
		struct vs_ev_##name copy; \
		uint32_t seq; \
\
		if (!vs_is_traffic_error(VS_EV_##name, &e->head) && \
		    (vs_write_briefly(tid, call, VS_EV_##name, e, flags, &seq, false) || \
		     VS_WRITE(name, VS_EV_##name | flags, e, &seq, false))) \
			return seq; \
		copy = *e; \
		return vs_emit_flagged(tid, call, VS_EV_##name, &copy.head, flags); \
	} \
	VS_INLINE uint32_t vs_emit_##name(uint32_t tid, uint32_t call, \
					  const struct vs_ev_##name *e) \
	{ \
		return vs_emit_flagged_##name(tid, call, e, 0); \
	}
#define VS_SETUP(...)
#include "tracepoints/events.def"
#undef VS_SETUP
#undef VS_TRAFFIC

/* VS_EMIT(), inlined. */
#define VS_EMIT_FAST(name, ...) \
	(vs_announce(), \
	 vs_emit_##name(vs_self.tid, vs_self.call, &(struct vs_ev_##name){ __VA_ARGS__ }))

static inline void vs_announce(void)
{
	if (__builtin_expect(vs_self.announce != NULL, 0))
		vs_self.announce();
}

/* The last event of this thread's open MPI call, and its successful exit. */
VS_INLINE void vs_emit_with_exit(const struct vs_ev_mpi_done *done)
{
	vs_emit_flagged_mpi_done(vs_self.tid, vs_self.call, done, VS_ENDS_CALL);
}

/* The time of this thread's latest event. As the `first_ns` of `restated`, it is converted later.
 */
static inline uint64_t vs_latest_stamp(void)
{
	return vs_self.writer->stamp;
}

/* True once for each part of its ring that this thread has filled. */
static inline bool vs_checkpoint_is_due(void)
{
	struct vs_writer *writer = vs_self.writer;

	if (__builtin_expect(!writer->checkpoint_is_due, 1))
		return false;
	writer->checkpoint_is_due = false;
	return true;
}

#endif
