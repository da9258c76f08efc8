#include "replay/layers/verbs/names.h"

#include "tracepoints/schema.h"

const char *vs_call_via(enum vs_event_id id, unsigned via)
{
	static const char create[] = "mlx5dv_devx_obj_create";
	static const char *const names[VS_EVENT_IDS + 1][VS_END_OF_interface] = {
		[VS_EV_device_open] = { "ibv_open_device", "mlx5dv_open_device" },
		[VS_EV_cq_create] = { "ibv_create_cq", "mlx5dv_create_cq", create },
		[VS_EV_srq_create] = { "ibv_create_srq", NULL, create },
		[VS_EV_qp_create] = { "ibv_create_qp", "mlx5dv_create_qp", create },
		[VS_EV_qp_modify] = { "ibv_modify_qp", "mlx5dv_devx_qp_modify",
				      "mlx5dv_devx_obj_modify" },
		[VS_EV_qp_state] = { "ibv_query_qp", NULL, "mlx5dv_devx_obj_query" },
		[VS_EV_destroy] = { "ibv_destroy_qp", NULL, "mlx5dv_devx_obj_destroy" },
	};

	return (via < VS_END_OF_interface ? names[id][via] : NULL) ?: names[id][VS_VIA_VERBS];
}

const char *vs_qp_name(struct vs_pool *pool, const struct vs_qp *qp)
{
	return vs_text(pool, "QP 0x%x of %s", qp->qpn, qp->created.process->name);
}

const char *vs_object_name(struct vs_pool *pool, const struct vs_process *process, uint32_t id)
{
	const struct vs_verbs_process *verbs = vs_verbs(process);
	const struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(id));
	const struct vs_device *device = vs_map_get(&verbs->devices, VS_KEY(id));
	const struct vs_object *object = vs_map_get(&verbs->objects, VS_KEY(id));
	const char *noun = object ? vs_object_noun(object->made_by) : NULL;

	if (qp)
		return vs_text(pool, "QP 0x%x", qp->qpn);
	if (device)
		return device->name;
	if (vs_map_get(&verbs->cqs, VS_KEY(id)))
		noun = vs_object_noun(VS_EV_cq_create);
	if (vs_map_get(&verbs->srqs, VS_KEY(id)))
		noun = vs_object_noun(VS_EV_srq_create);
	return noun && id ? vs_text(pool, "%s %u", noun, id) : NULL;
}

const char *vs_address_text(struct vs_pool *pool, const struct vs_address *address)
{
	return vs_join(pool,
		       address->dlid || !address->is_global ? vs_text(pool, "LID %u", address->dlid)
							    : NULL,
		       ", ", address->is_global ? vs_text(pool, "GID %s", address->dgid) : NULL);
}

const char *vs_send_text(struct vs_pool *pool, const struct vs_qp *qp, const struct vs_wqe *send)
{
	return vs_text(pool, "%s, %s on QP 0x%x%s", vs_wr_opcode_name(send->opcode),
		       vs_counted(pool, (int64_t)send->bytes, "byte"), qp ? qp->qpn : 0,
		       send->signaled ? "" : ", unsignaled");
}
