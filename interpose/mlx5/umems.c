/* The memory that a program registers for its rings, and that commands then name by a number. */
#include "interpose/mlx5/real.h"
#include "interpose/mlx5/records.h"
#include "interpose/verbs/calls.h"
#include "interpose/verbs/pinning.h"

static void remember(struct mlx5dv_devx_umem *umem, struct ibv_context *context, const void *start,
		     size_t size)
{
	int held = vs_objects_hold();
	struct vs_mlx5 *mlx5 =
		vs_mlx5_number(vs_object_add(VS_UMEM, umem, context), VS_MLX5_UMEM, umem->umem_id);
	if (mlx5) {
		mlx5->umem.start = (uintptr_t)start;
		mlx5->umem.size = size;
	}
	vs_objects_release(held);
}

/* It has no key, but it is locked like any region, and refused for the same reasons. */
static void emit_refusal(const void *start, size_t size, const void *caller)
{
	struct vs_ev_mr_reg event = { .verb = VS_VERB_UMEM_REG,
				      .addr = (uintptr_t)start,
				      .length = size,
				      .error = vs_object_error(NULL) };

	event.site = vs_stack(caller);
	vs_describe_limits(&event);
	vs_emit(VS_EV_mr_reg, &event.head);
}

static struct mlx5dv_devx_umem *registered(struct mlx5dv_devx_umem *umem,
					   struct ibv_context *context, const void *start,
					   size_t size, const void *caller)
{
	if (vs_wrapping || !vs_enter())
		return umem;
	if (umem)
		remember(umem, context, start, size);
	else if (size)
		emit_refusal(start, size, caller);
	vs_leave();
	return umem;
}

VS_EXPORT struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg(struct ibv_context *ctx, void *addr,
							size_t size, uint32_t access)
{
	return registered(VS_WRAPPING(VS_MLX5(mlx5dv_devx_umem_reg)(ctx, addr, size, access)), ctx,
			  addr, size, VS_CALLER);
}

VS_EXPORT struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg_ex(struct ibv_context *ctx,
							   struct mlx5dv_devx_umem_in *umem_in)
{
	/* A DMA-buf has no address in the process. */
	enum { IS_DMABUF = 1 << 0 };

	return registered(VS_WRAPPING(VS_MLX5(mlx5dv_devx_umem_reg_ex)(ctx, umem_in)), ctx,
			  umem_in->addr, umem_in->comp_mask & IS_DMABUF ? 0 : umem_in->size,
			  VS_CALLER);
}

VS_EXPORT int mlx5dv_devx_umem_dereg(struct mlx5dv_devx_umem *umem)
{
	struct vs_claim claim = { 0 };
	int result;

	if (vs_enter()) {
		claim = vs_change_begin(vs_object_find(VS_UMEM, umem));
		vs_leave();
	}
	result = VS_MLX5(mlx5dv_devx_umem_dereg)(umem);
	if (claim.object && vs_enter()) {
		vs_change_end(claim, !result);
		vs_leave();
	}
	return result;
}
