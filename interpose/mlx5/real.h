/* The functions of the job's own libmlx5: those that hooks forward to, and the one that we ask. */
#ifndef VS_INTERPOSE_MLX5_REAL_H
#define VS_INTERPOSE_MLX5_REAL_H

#include <infiniband/mlx5dv.h>

/* A job's library may be newer than the headers that we were built with. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
struct ibv_mr *mlx5dv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				    uint64_t iova, int fd, int access, int mlx5_access);

/* As in interpose/verbs/real.h. */
/* clang-format off */
#define VS_MLX5_CALLS(X) \
	X(mlx5dv_open_device, "1.7", object) X(mlx5dv_init_obj, "1.2", code) \
	X(mlx5dv_create_cq, "1.1", object) X(mlx5dv_create_qp, "1.3", object) \
	X(mlx5dv_create_mkey, "1.10", object) X(mlx5dv_destroy_mkey, "1.10", code) \
	X(mlx5dv_reg_dmabuf_mr, "1.25", object) X(mlx5dv_devx_umem_reg, "1.7", object) \
	X(mlx5dv_devx_umem_reg_ex, "1.19", object) X(mlx5dv_devx_umem_dereg, "1.7", code) \
	X(mlx5dv_devx_obj_create, "1.7", object) X(mlx5dv_devx_obj_modify, "1.7", code) \
	X(mlx5dv_devx_obj_destroy, "1.7", code) X(mlx5dv_devx_qp_modify, "1.8", code) \
	X(mlx5dv_devx_subscribe_devx_event, "1.11", code) X(mlx5dv_devx_get_event, "1.11", count) \
	X(mlx5dv_devx_obj_query, "1.7", code)

enum vs_mlx5_call {
#define VS_NUMBER(name, ...) VS_MLX5_##name,
	VS_MLX5_CALLS(VS_NUMBER)
#undef VS_NUMBER
};
/* clang-format on */

/* For a function that the library lacks, one that fails with EOPNOTSUPP. */
void *vs_real_mlx5(enum vs_mlx5_call call);
#define VS_MLX5(name) ((__typeof__(&(name)))vs_real_mlx5(VS_MLX5_##name))

/* After this, objects can be queried under a lock: that no longer needs the loader. */
void vs_mlx5_find_query(void);
/* The symbol version of a function in that list; else NULL. It does not call the C library. */
const char *vs_mlx5_version_of(const char *name);

#endif
