#include "transport/softdev/driver.h"

#include "transport/softdev/copy.h"

const struct vs_adapter vs_adapter = {
	.nic = &vs_nic,
	.is_mlx5 = vs_is_mlx5,
	.open_device = vs_open_device,
	.create_cq_ex = vs_create_cq_ex,
	.create_qp_ex = vs_create_qp_ex,
	.create_srq = vs_create_srq,
	.destroy_cq = vs_destroy_cq,
	.destroy_qp = vs_destroy_qp,
	.destroy_srq = vs_destroy_srq,
	.enter = vs_enter,
	.leave_with = vs_leave_with,
	.count_doorbells = vs_count_doorbells,
	.modify_qp = vs_modify_qp,
	.set_destination = vs_set_destination,
	.commit_wqe = vs_commit_wqe,
	.run_qp = vs_run_qp,
	.flush_receives = vs_flush_receives,
	.resize_cq = vs_resize_cq,
	.notify = vs_notify,
	.pin = vs_pin,
	.unpin = vs_unpin,
	.add_indirect_key = vs_add_indirect_key,
	.remove_indirect_key = vs_remove_indirect_key,
	.gather = vs_gather,
	.load = vs_load,
	.store = vs_store,
	.load_word = vs_load_word,
};
