/* The life of address handles. */
#include "interpose/verbs/calls.h"

static void emit_ah(struct ibv_ah *ah, struct ibv_pd *pd, const struct ibv_ah_attr *attr,
		    const void *caller)
{
	uint32_t domain = vs_get_id(VS_PD, pd, caller);
	struct vs_gid_texts gids;

	vs_name_gids(pd->context, attr, 0, &gids);
	VS_EMIT(ah_create, .ah = vs_id(vs_object_add(VS_AH, ah, pd->context)), .pd = domain,
		VS_ADDRESS(attr, &gids), .error = vs_object_error(ah), .site = vs_stack(caller));
}

VS_EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct ibv_ah *ah = VS_REAL(ibv_create_ah)(pd, attr);

	if (!vs_wrapping && vs_enter()) {
		emit_ah(ah, pd, attr, VS_CALLER);
		vs_leave();
	}
	return ah;
}

VS_EXPORT struct ibv_ah *ibv_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc,
					       struct ibv_grh *grh, uint8_t port_num)
{
	struct ibv_ah *ah = VS_WRAPPING(VS_REAL(ibv_create_ah_from_wc)(pd, wc, grh, port_num));

	if (vs_enter()) {
		struct ibv_ah_attr attr = { 0 };

		VS_REAL(ibv_init_ah_from_wc)(pd->context, port_num, wc, grh, &attr);
		emit_ah(ah, pd, &attr, VS_CALLER);
		vs_leave();
	}
	return ah;
}

VS_EXPORT int ibv_destroy_ah(struct ibv_ah *ah)
{
	return vs_destroy(VS_VERB_DESTROY_AH, VS_AH, ah, VS_REAL(ibv_destroy_ah), VS_CALLER);
}
