/* The verbs that this device lacks. */
#include "transport/softdev/refusals.h"

VS_RETURNS_ERRNO(ibv_attach_mcast)
VS_RETURNS_ERRNO(ibv_detach_mcast)
VS_RETURNS_ERRNO(ibv_query_ece)
VS_RETURNS_ERRNO(ibv_set_ece)
VS_RETURNS_ERRNO(ibv_resolve_eth_l2_from_gid)
VS_RETURNS_ERRNO(ibv_dealloc_dmah)
VS_RETURNS_ERRNO(ibv_query_port_speed)
VS_RETURNS_ERRNO(_ibv_query_comp_cntr_caps)
VS_RETURNS_ERRNO(ibv_destroy_comp_cntr)
VS_RETURNS_ERRNO(ibv_inc_comp_cntr)
VS_RETURNS_ERRNO(ibv_inc_err_comp_cntr)
VS_RETURNS_ERRNO(ibv_qp_attach_comp_cntr)
VS_RETURNS_ERRNO(ibv_read_comp_cntr)
VS_RETURNS_ERRNO(ibv_read_err_comp_cntr)
VS_RETURNS_ERRNO(ibv_set_comp_cntr)
VS_RETURNS_ERRNO(ibv_set_err_comp_cntr)

VS_RETURNS_MINUS_ONE(ibv_dm_export_dmabuf_fd)
VS_RETURNS_MINUS_ONE(ibv_export_buf_dmabuf_fd)

VS_RETURNS_NULL(ibv_import_device)
VS_RETURNS_NULL(ibv_import_pd)
VS_RETURNS_NULL(ibv_import_mr)
VS_RETURNS_NULL(ibv_import_dm)
VS_RETURNS_NULL(ibv_reg_dmabuf_mr)
VS_RETURNS_NULL(ibv_reg_mr_ex)
VS_RETURNS_NULL(ibv_reg_buf_mr)
VS_RETURNS_NULL(ibv_alloc_buf)
VS_RETURNS_NULL(ibv_alloc_dmah)
VS_RETURNS_NULL(ibv_create_comp_cntr)

/* Data is not promised to land in order. */
VS_RETURNS_NULL(ibv_query_qp_data_in_order)

/* These return nothing, and concern objects that cannot exist here. */
VS_RETURNS_NULL(ibv_unimport_pd)
VS_RETURNS_NULL(ibv_unimport_mr)
VS_RETURNS_NULL(ibv_unimport_dm)
VS_RETURNS_NULL(ibv_free_buf)
VS_RETURNS_NULL(ibv_copy_ah_attr_from_kern)
VS_RETURNS_NULL(ibv_copy_qp_attr_from_kern)
VS_RETURNS_NULL(ibv_copy_path_rec_from_kern)
VS_RETURNS_NULL(ibv_copy_path_rec_to_kern)
