/* The calls that carry DEVX commands, and the memory and registers that commands name. */
#include "transport/softdev/mlx5/commands.h"

#include <stdlib.h>

struct uar {
	struct vs_direct direct;
	struct mlx5dv_devx_uar uar;
};

/* Our reason, the firmware's status for it, and what the caller gets. */
static const struct {
	int reason;
	uint8_t status;
	int error;
} failures[] = {
	{ EOPNOTSUPP, 0x02, EOPNOTSUPP }, { EINVAL, 0x03, EINVAL }, { ENOENT, 0x05, EINVAL },
	{ ENOMEM, 0x08, ENOMEM },	  { EBADFD, 0x10, EINVAL }, { EMSGSIZE, 0x50, EINVAL },
	{ ENOSPC, 0x51, EINVAL },
};

static int begin(const struct vs_command *command)
{
	if (!vs_adapter.is_mlx5(command->context->device))
		return errno = EOPNOTSUPP;
	if (!command->in || !command->out || command->in_size < VS_SHORT_COMMAND ||
	    command->out_size < VS_SHORT_COMMAND)
		return errno = EINVAL;
	memset(command->out, 0, command->out_size);
	return 0;
}

static int finish(const struct vs_command *command, int reason)
{
	for (size_t i = 0; i < VS_COUNT(failures); i++)
		if (failures[i].reason == reason) {
			vs_put(command->out, VS_STATUS, failures[i].status);
			return errno = failures[i].error;
		}
	return reason;
}

int mlx5dv_devx_general_cmd(struct ibv_context *context, const void *in, size_t inlen, void *out,
			    size_t outlen)
{
	struct vs_command command = { context, in, out, inlen, outlen };

	return begin(&command) ?: finish(&command, vs_describe_adapter(&command));
}

struct mlx5dv_devx_obj *mlx5dv_devx_obj_create(struct ibv_context *context, const void *in,
					       size_t inlen, void *out, size_t outlen)
{
	struct vs_command command = { context, in, out, inlen, outlen };
	struct vs_direct *made;

	if (begin(&command) || finish(&command, vs_create_object(&command, &made)))
		return NULL;
	return (struct mlx5dv_devx_obj *)made;
}

/* Only QPs can be changed or asked about, so `qp` is NULL for any other object. */
static int run_on_qp(struct vs_command command, struct ibv_qp *qp,
		     int (*run)(const struct vs_command *command, struct vs_qp *qp))
{
	int error = begin(&command);

	if (error)
		return error;
	if (!qp)
		return finish(&command, EOPNOTSUPP);
	if (vs_get(command.in, VS_OBJECT_NUMBER) != qp->qp_num)
		return finish(&command, ENOENT);
	return vs_enter_mlx5(qp->context)
		       ?: finish(&command, vs_adapter.leave_with(run(&command, vs_qp_of(qp))));
}

int mlx5dv_devx_qp_modify(struct ibv_qp *qp, const void *in, size_t inlen, void *out, size_t outlen)
{
	return run_on_qp((struct vs_command){ qp->context, in, out, inlen, outlen }, qp,
			 vs_change_qp);
}

int mlx5dv_devx_qp_query(struct ibv_qp *qp, const void *in, size_t inlen, void *out, size_t outlen)
{
	return run_on_qp((struct vs_command){ qp->context, in, out, inlen, outlen }, qp,
			 vs_describe_qp);
}

int mlx5dv_devx_obj_modify(struct mlx5dv_devx_obj *obj, const void *in, size_t inlen, void *out,
			   size_t outlen)
{
	const struct vs_direct *direct = (struct vs_direct *)obj;

	return run_on_qp((struct vs_command){ direct->context, in, out, inlen, outlen },
			 direct->kind == VS_QP ? direct->object : NULL, vs_change_qp);
}

int mlx5dv_devx_obj_query(struct mlx5dv_devx_obj *obj, const void *in, size_t inlen, void *out,
			  size_t outlen)
{
	const struct vs_direct *direct = (struct vs_direct *)obj;

	return run_on_qp((struct vs_command){ direct->context, in, out, inlen, outlen },
			 direct->kind == VS_QP ? direct->object : NULL, vs_describe_qp);
}

static int release_unused(struct vs_direct *direct)
{
	int error = vs_enter_mlx5(direct->context);

	if (error)
		return error;
	if (direct->users)
		return vs_adapter.leave_with(EBUSY);
	vs_release(direct);
	return vs_adapter.leave_with(0);
}

int mlx5dv_devx_obj_destroy(struct mlx5dv_devx_obj *obj)
{
	struct vs_direct *direct = (struct vs_direct *)obj;

	switch (direct->kind) {
	case VS_CQ:
		return vs_adapter.destroy_cq(direct->object);
	case VS_SRQ:
		return vs_adapter.destroy_srq(direct->object);
	case VS_QP:
		return vs_adapter.destroy_qp(direct->object);
	default:
		return release_unused(direct);
	}
}

struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg(struct ibv_context *context, void *addr, size_t size,
					      uint32_t access)
{
	struct vs_umem *umem;
	int error;

	if (vs_enter_mlx5(context))
		return NULL;
	umem = calloc(1, sizeof(*umem));
	error = umem ? vs_adapter.pin(addr, size, access) : ENOMEM;
	if (error) {
		free(umem);
		return vs_no_object(vs_adapter.leave_with(error));
	}
	umem->start = addr;
	umem->size = size;
	vs_enlist(&umem->direct, VS_UMEM, context);
	umem->umem.umem_id = umem->direct.number;
	vs_adapter.leave_with(0);
	return &umem->umem;
}

int mlx5dv_devx_umem_dereg(struct mlx5dv_devx_umem *umem)
{
	return release_unused(&VS_CONTAINER(umem, struct vs_umem, umem)->direct);
}

struct mlx5dv_devx_uar *mlx5dv_devx_alloc_uar(struct ibv_context *context, uint32_t flags)
{
	struct uar *uar = calloc(1, sizeof(*uar));
	char *page = aligned_alloc(VS_UAR_BYTES, VS_UAR_BYTES);
	int error = uar && page ? vs_enter_mlx5(context) : ENOMEM;

	if (error) {
		free(page);
		free(uar);
		return vs_no_object(error);
	}
	uar->direct.memory = memset(page, 0, VS_UAR_BYTES);
	vs_enlist(&uar->direct, VS_UAR, context);
	uar->uar = (struct mlx5dv_devx_uar){ .reg_addr = page + VS_BLUEFLAME_AT,
					     .base_addr = page,
					     .page_id = uar->direct.number };
	vs_adapter.leave_with(0);
	return &uar->uar;
}

/* This call cannot fail, so a page that is in use stays. */
void mlx5dv_devx_free_uar(struct mlx5dv_devx_uar *uar)
{
	release_unused(&VS_CONTAINER(uar, struct uar, uar)->direct);
}

int mlx5dv_devx_query_eqn(struct ibv_context *context, uint32_t vector, uint32_t *eqn)
{
	if (!vs_adapter.is_mlx5(context->device))
		return errno = EOPNOTSUPP;
	if (vector >= (uint32_t)context->num_comp_vectors)
		return errno = EINVAL;
	*eqn = vector;
	return 0;
}
