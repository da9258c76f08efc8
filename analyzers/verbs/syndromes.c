#include "analyzers/verbs/syndromes.h"

#define MELLANOX_OUI 0x02c9
#define MELLANOX_PCI 0x15b3

/*
 * The vendor publishes no table. 0x93 has a name in the mlx5 provider's source; the others are
 * known only by the status that they come with in public bug reports, so no more is claimed for
 * them.
 */
static const struct {
	uint8_t code;
	const char *meaning;
} mlx5[] = {
	{ 0x51, "local protection error" },
	{ 0x52, "local protection error" },
	{ 0x53, "local protection error" },
	{ 0x81, "no acknowledgement came" },
	{ 0x87, "the peer had no receive" },
	{ 0x88, "the peer refused the access" },
	{ 0x8a, "the peer found the request invalid" },
	{ 0x93, "page fault in an on-demand region" },
	{ 0xf9, "flushed" },
};

const char *vs_syndrome_text(struct vs_pool *pool, const struct vs_qp *qp, uint32_t code)
{
	uint32_t vendor = qp->device ? qp->device->limits.vendor : 0;
	bool is_mlx5 = qp->posts_unseen || vendor == MELLANOX_OUI || vendor == MELLANOX_PCI;

	for (size_t i = 0; i < VS_COUNT(mlx5); i++)
		if (mlx5[i].code == code && is_mlx5)
			return vs_text(pool, "vendor_err 0x%x (mlx5: %s)", code, mlx5[i].meaning);
	return code ? vs_text(pool, "vendor_err 0x%x", code) : NULL;
}
