#include "replay/layers/verbs/verbs.h"

static const struct {
	const char *noun, *maker;
} types[VS_EVENT_IDS + 1] = {
	[VS_EV_pd_alloc] = { "PD", "ibv_alloc_pd" },
	[VS_EV_mr_reg] = { "region", "ibv_reg_mr" },
	[VS_EV_mw_alloc] = { "memory window", "ibv_alloc_mw" },
	[VS_EV_channel_create] = { "completion channel", "ibv_create_comp_channel" },
	[VS_EV_cq_create] = { "CQ", "ibv_create_cq" },
	[VS_EV_srq_create] = { "SRQ", "ibv_create_srq" },
	[VS_EV_qp_create] = { "QP", "ibv_create_qp" },
	[VS_EV_ah_create] = { "address handle", "ibv_create_ah" },
	[VS_EV_mlx5_dct] = { "DCT", "mlx5dv_devx_obj_create" },
	[VS_EV_device_open] = { "device context", "ibv_open_device" },
};

const char *vs_object_noun(enum vs_event_id made_by)
{
	return types[made_by].noun;
}

const char *vs_object_maker(enum vs_event_id made_by)
{
	return types[made_by].maker;
}

static struct vs_object object_of(const struct vs_event *event)
{
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_device_open:
		return (struct vs_object){ .id = as->device_open.context };
	case VS_EV_pd_alloc:
		return (struct vs_object){ as->pd_alloc.pd, .uses = { as->pd_alloc.parent } };
	case VS_EV_mr_reg:
		return (struct vs_object){ as->mr_reg.mr, .uses = { as->mr_reg.pd } };
	case VS_EV_mw_alloc:
		return (struct vs_object){ as->mw_alloc.mw, .uses = { as->mw_alloc.pd } };
	case VS_EV_channel_create:
		return (struct vs_object){ .id = as->channel_create.channel };
	case VS_EV_cq_create:
		return (struct vs_object){ as->cq_create.cq, .uses = { as->cq_create.channel } };
	case VS_EV_srq_create:
		return (struct vs_object){ as->srq_create.srq,
					   .uses = { as->srq_create.pd, as->srq_create.cq } };
	case VS_EV_qp_create:
		return (struct vs_object){ as->qp_create.qp,
					   .uses = { as->qp_create.pd, as->qp_create.send_cq,
						     as->qp_create.recv_cq, as->qp_create.srq } };
	case VS_EV_ah_create:
		return (struct vs_object){ as->ah_create.ah, .uses = { as->ah_create.pd } };
	case VS_EV_mlx5_dct:
		return (struct vs_object){ .id = as->mlx5_dct.dct };
	default:
		return (struct vs_object){ 0 };
	}
}

void vs_track_object(const struct vs_event *event, const struct vs_mark *at)
{
	struct vs_map *objects = &vs_verbs(at->process)->objects;
	struct vs_object object = object_of(event);

	if (event->id == VS_EV_destroy && !event->as.destroy.error)
		free(vs_map_take(objects, VS_KEY(event->as.destroy.object)));
	if (!object.id || vs_map_get(objects, VS_KEY(object.id)))
		return;
	object.made_by = event->id;
	object.made = *at;
	vs_map_put(objects, VS_KEY(object.id), vs_copy(&object, 1, sizeof(object)));
}

struct vs_objects vs_users_of(const struct vs_process *process, uint32_t id)
{
	struct vs_objects users = { 0 };

	VS_EACH_VALUE(struct vs_object, object, vs_verbs(process)->objects) {
		bool uses = false;

		for (size_t i = 0; id && i < VS_COUNT(object->uses); i++)
			uses |= object->uses[i] == id;
		if (uses && !users.count)
			users.first = *object;
		users.count += uses && object->made_by == users.first.made_by;
	}
	return users;
}

struct vs_objects vs_most_made(const struct vs_process *process, enum vs_event_id made_by,
			       size_t *all)
{
	struct vs_objects most = { 0 };
	struct vs_map by_site = { 0 };

	*all = 0;
	VS_EACH_VALUE(struct vs_object, object, vs_verbs(process)->objects) {
		struct vs_objects *same;

		if (object->made_by != made_by)
			continue;
		++*all;
		same = vs_map_ensure(&by_site, VS_KEY(object->made.site), sizeof(*same));
		if (!same->count++)
			same->first = *object;
		if (same->count > most.count)
			most = *same;
	}
	vs_map_clear(&by_site, free);
	return most;
}
