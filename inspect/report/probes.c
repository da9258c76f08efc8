/* Tells the failures that a library expected from those that did harm. */
#include "inspect/report/track.h"
#include "replay/layers/verbs/objects.h"
#include "tracepoints/mpi_calls.h"

#define MAX_OPEN 256

static bool makes_an_object(enum vs_event_id id)
{
	return vs_object_noun(id);
}

static bool may_be_a_probe(const struct vs_event *event)
{
	return makes_an_object(event->id) || event->id == VS_EV_verb_call ||
	       event->id == VS_EV_qp_modify || event->id == VS_EV_srq_modify ||
	       event->id == VS_EV_cq_resize || event->id == VS_EV_mlx5_refusal ||
	       event->id == VS_EV_cm_call;
}

/* It takes its QPs down with their receives posted. */
static bool is_last_flush(const struct vs_event *event, const struct vs_mark *at)
{
	return event->id == VS_EV_completion &&
	       event->as.completion.status == IBV_WC_WR_FLUSH_ERR && at->in_call &&
	       vs_mpi_info(at->function)->kind == VS_KIND_FINALIZE;
}

static bool excuses(const struct vs_event *event, const struct vs_probe *probe)
{
	if (probe->tid != event->as.head.tid)
		return false;
	return event->id == VS_EV_mpi_exit ? probe->call && probe->call == event->as.head.call
					   : probe->moment->id == event->id;
}

void vs_follow_probes(struct vs_probes *probes, const struct vs_event *event, bool has_failed,
		      struct vs_moment *moment)
{
	size_t kept = 0;

	if (has_failed && moment &&
	    (is_last_flush(event, &moment->joined.at) ||
	     (may_be_a_probe(event) && probes->open.len < MAX_OPEN))) {
		moment->users++;
		VS_PUSH(probes->open,
			(struct vs_probe){ moment, event->as.head.tid, event->as.head.call });
	}
	if (has_failed || (event->id != VS_EV_mpi_exit && !makes_an_object(event->id)))
		return;
	VS_EACH(probe, probes->open) {
		probe->moment->is_harmless = excuses(event, probe);
		if (probe->moment->is_harmless || probe->moment->is_dropped)
			free(vs_leave_moment(probe->moment));
		else
			probes->open.at[kept++] = *probe;
	}
	probes->open.len = kept;
}

void vs_probes_clear(struct vs_probes *probes)
{
	VS_EACH(probe, probes->open)
		free(vs_leave_moment(probe->moment));
	free(probes->open.at);
}
