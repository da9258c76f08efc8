/* What an OTF2 archive shows of each call and event. */
#include "inspect/export/otf2.h"

#include "inspect/export/formats.h"
#include "inspect/timeline/events.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/layers/verbs/names.h"
#include "replay/model/describe.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

OTF2_StringRef vs_otf2_string(struct vs_otf2 *otf2, const char *text)
{
	const char *safe = vs_printable(&otf2->pool, text ?: "");
	size_t size = strlen(safe) + 1, count = vs_map_count(&otf2->strings);
	struct vs_otf2_string *string = vs_map_ensure(
		&otf2->strings, VS_KEY(vs_digest(safe, size), size), sizeof(*string) + size);

	if (vs_map_count(&otf2->strings) > count) {
		string->ref = (OTF2_StringRef)count;
		memcpy(string->text, safe, size);
	}
	return string->ref;
}

struct vs_location *vs_otf2_location(struct vs_otf2 *otf2, const struct vs_process *process,
				     uint32_t tid)
{
	struct vs_location *location =
		vs_map_ensure(&otf2->locations, VS_KEY(process->number, tid), sizeof(*location));

	if (!location->process)
		*location =
			(struct vs_location){ .process = process, .tid = tid, .world_rank = -1 };
	return location;
}

static void add_at(struct vs_otf2 *otf2, struct vs_lane *lane, int64_t time,
		   struct vs_otf2_record record)
{
	struct vs_location *location =
		lane->own ?: vs_otf2_location(otf2, lane->process, lane->tid);

	lane->own = location;
	record.time = location->latest = time;
	otf2->end = MAX(otf2->end, time);
	vs_spool_write(&otf2->spool, &location->records, &record, sizeof(record));
}

void vs_otf2_add(struct vs_otf2 *otf2, struct vs_lane *lane, struct vs_otf2_record record)
{
	add_at(otf2, lane, lane->time, record);
}

static OTF2_RegionRef region_of(struct vs_otf2 *otf2, const char *name, OTF2_RegionRole role,
				OTF2_Paradigm paradigm)
{
	OTF2_StringRef string = vs_otf2_string(otf2, name);
	size_t count = vs_map_count(&otf2->regions);
	struct vs_otf2_region *region =
		vs_map_ensure(&otf2->regions, VS_KEY(string), sizeof(*region));

	if (vs_map_count(&otf2->regions) > count)
		*region = (struct vs_otf2_region){ (OTF2_RegionRef)count, string, role, paradigm };
	return region->ref;
}

static OTF2_RegionRef region_of_stay(struct vs_otf2 *otf2, const struct vs_stay *stay)
{
	return stay->is_mpi
		       ? region_of(otf2, stay->name, vs_otf2_role(stay->at.function),
				   OTF2_PARADIGM_MPI)
		       : region_of(otf2, stay->name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER);
}

/* Of the one operation that a call of NCCL starts, or 0. */
static uint64_t bytes_of_stay(const struct vs_lane *lane, const struct vs_stay *stay)
{
	const struct vs_nccl_thread *nccl = vs_nccl_thread(vs_thread_of(lane->process, lane->tid));

	return stay->layer == &vs_nccl_layer && nccl->ops.len == 1 &&
			       vs_nccl_bytes(nccl->ops.at) != VS_NCCL_NO_OPINION
		       ? vs_nccl_bytes(nccl->ops.at)
		       : 0;
}

static void enter(void *data, struct vs_lane *lane, const struct vs_stay *stay)
{
	struct vs_otf2 *otf2 = data;

	vs_otf2_add(otf2, lane,
		    (struct vs_otf2_record){
			    .kind = VS_R_ENTER,
			    .bytes = bytes_of_stay(lane, stay),
			    .region = region_of_stay(otf2, stay),
			    .site = vs_otf2_string(otf2, vs_site_of(&stay->at).line) });
}

static void leave(void *data, struct vs_lane *lane, const struct vs_stay *stay, enum vs_leaving how)
{
	struct vs_otf2 *otf2 = data;
	struct vs_otf2_record record = { .kind = VS_R_LEAVE, .region = region_of_stay(otf2, stay) };

	if (how != VS_RETURNED)
		record.result = vs_otf2_string(otf2, vs_leaving_text(how));
	else if (stay->is_mpi)
		record.result = otf2->result;
	if (stay->is_mpi)
		vs_otf2_end_call(otf2, lane, stay);
	vs_otf2_add(otf2, lane, record);
}

/* Adds what an event of UCX, libfabric or NCCL has to its record, and returns its detail. */
static const char *add_library_details(struct vs_otf2_record *record, const struct vs_job *job,
				       const struct vs_event *event)
{
	const struct vs_uct_interface *interface = vs_interface_of(job, event);
	const struct vs_process *peer = vs_peer_of(job, event);
	const union vs_payload *as = &event->as;
	const char *detail = interface ? interface->transport : NULL;

	record->peer_plus_one = peer ? (uint32_t)(peer->rank + 1) : 0;
	switch (vs_as_ucp_event(event->id)) {
	case VS_EV_ucp_post:
		record->bytes = (uint64_t)MAX(as->ucp_post.bytes, 0);
		return vs_operation_kind_name(as->ucp_post.kind);
	case VS_EV_ucp_done:
		record->bytes = (uint64_t)MAX(as->ucp_done.bytes, 0);
		return vs_op_outcome_name(as->ucp_done.outcome);
	case VS_EV_uct_post:
		record->bytes = as->uct_post.bytes;
		return detail;
	case VS_EV_uct_arrival:
		record->bytes = as->uct_arrival.bytes;
		return detail;
	case VS_EV_uct_full:
		return "no room";
	default:
		return vs_library_error(event) ?: detail;
	}
}

/* Strings are defined once and kept, so a point has only words from a small stock. */
static void add_point(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_event *event)
{
	const struct vs_joined *joined = &otf2->job->joined;
	const struct vs_qp *qp = vs_map_get(&vs_verbs(lane->process)->qps, VS_KEY(joined->object));
	struct vs_otf2_record record = { .kind = VS_R_POINT, .qpn = qp ? qp->qpn : 0 };
	const struct vs_ev_completion *completion = &event->as.completion;
	const char *name, *result = NULL;

	if (event->id == VS_EV_post_send) {
		name = "ibv_post_send";
		result = vs_wr_opcode_name(event->as.post_send.opcode);
		record.bytes = qp ? qp->sends.latest.bytes : 0;
	} else if (event->id == VS_EV_completion) {
		name = completion->status ? vs_wc_status_name(completion->status) : "completion";
		result = completion->status ? NULL : vs_wc_opcode_name(completion->opcode);
		if (!completion->status && completion->opcode & IBV_WC_RECV &&
		    completion->byte_len != VS_NOT_REPORTED)
			record.bytes = completion->byte_len;
	} else {
		struct vs_description what = vs_describe(&otf2->pool, otf2->job, event);

		name = what.call;
		if (event->id == VS_EV_async_event)
			result = vs_async_name(event->as.async_event.type);
		else if (event->id == VS_EV_cm_event)
			result = vs_cm_event_name(event->as.cm_event.type);
		else if (event->id == VS_EV_qp_modify && event->as.qp_modify.mask & IBV_QP_STATE &&
			 !event->as.qp_modify.error)
			result = vs_qp_state_name(event->as.qp_modify.state);
		else if (event->id == VS_EV_process_end || event->id == VS_EV_process_exit)
			result = what.text;
		else if (event->id >= VS_EV_ucp_library && event->id < VS_EVENT_IDS)
			result = add_library_details(&record, otf2->job, event);
	}
	record.region = region_of(otf2, name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER);
	record.result = vs_otf2_string(otf2, result);
	record.site = vs_otf2_string(otf2, joined->at.site ? vs_site_of(&joined->at).line : NULL);
	vs_otf2_add(otf2, lane, record);
}

static void show_event(void *data, struct vs_lane *lane, const struct vs_event *event, bool is_edge)
{
	struct vs_otf2 *otf2 = data;

	if (event->id >= VS_EV_mpi_init && event->id <= VS_EV_mpi_exit)
		vs_otf2_follow_mpi(otf2, lane, event);
	else if (!is_edge && !lane->process->is_recorder)
		add_point(otf2, lane, event);
	otf2->lane = lane;
	vs_follow_holds(&otf2->holds, otf2->job, event);
	vs_pool_clear(&otf2->pool);
}

static void show_gap(void *data, struct vs_lane *lane, int64_t since, uint64_t events)
{
	struct vs_otf2 *otf2 = data;

	if (lane->process->is_recorder)
		return;
	vs_otf2_free_requests(vs_map_take(&otf2->requests, VS_KEY(lane->process->number)));
	otf2->completions.len = 0;
	add_at(otf2, lane, since, (struct vs_otf2_record){ .kind = VS_R_GAP_BEGIN });
	vs_otf2_add(otf2, lane, (struct vs_otf2_record){ .kind = VS_R_GAP_END });
}

static bool has_failed(void *data)
{
	return ((const struct vs_otf2 *)data)->spool.error;
}

static void free_location(void *location)
{
	vs_spooled_clear(&((struct vs_location *)location)->records);
	free(location);
}

const char *vs_write_otf2(struct vs_reading *reading, struct vs_window window, const char *folder,
			  int spool)
{
	struct vs_otf2 otf2 = {
		.job = reading->job, .window = window, .spool.fd = spool, .end = window.from
	};
	const char *problem = NULL;

	vs_otf2_string(&otf2, "");
	vs_otf2_watch_windows(&otf2);
	vs_walk(reading, window,
		&(struct vs_viewer){ .data = &otf2,
				     .enter = enter,
				     .leave = leave,
				     .event = show_event,
				     .gap = show_gap,
				     .has_failed = has_failed,
				     .applied = vs_otf2_note_comm });
	if (!otf2.spool.error && !otf2.job->refusal)
		problem = vs_otf2_write_archive(&otf2, folder);
	vs_map_clear(&otf2.locations, free_location);
	vs_map_clear(&otf2.strings, free);
	vs_map_clear(&otf2.regions, free);
	vs_map_clear(&otf2.requests, vs_otf2_free_requests);
	vs_otf2_forget_comms(&otf2);
	vs_otf2_forget_windows(&otf2);
	vs_pool_clear(&otf2.pool);
	free(otf2.ordered.at);
	return otf2.spool.error ? strerror(otf2.spool.error) : problem;
}
