#include "interpose/mlx5/real.h"

#include "base/units.h"
#include "interpose/verbs/real.h"

#define ROW(function, node, result) VS_REAL_ROW(function, "MLX5_" node, result),

static struct vs_real_row rows[] = { VS_MLX5_CALLS(ROW) };

void *vs_real_mlx5(enum vs_mlx5_call call)
{
	return vs_real_of(&rows[call]);
}

void vs_mlx5_find_query(void)
{
	rows[VS_MLX5_mlx5dv_devx_obj_query].symbol.address = VS_MLX5(mlx5dv_devx_obj_query);
}

/* A sanitizer calls dlsym to find its own strcmp. */
__attribute__((no_sanitize("address", "thread", "undefined"))) const char *
vs_mlx5_version_of(const char *name)
{
	for (size_t i = 0; i < VS_COUNT(rows); i++)
		for (size_t at = 0; name[at] == rows[i].symbol.name[at]; at++)
			if (!name[at])
				return rows[i].symbol.version;
	return NULL;
}
