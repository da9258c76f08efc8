/* The software device, as `soft` and `record --soft` both start it. */
#ifndef VS_CLI_SOFT_H
#define VS_CLI_SOFT_H

#include <stdbool.h>
#include <stddef.h>

#define VS_SOFT_HELP \
	"      --fault SPEC      break the software device; may be repeated:\n" \
	"                          port-down[:rank=R]    cut:between=A-B\n" \
	"                          drop:percent=P        delay:by=TIME\n" \
	"                          qp-fail:rank=R        limit:NAME=VALUE\n" \
	"                        with ,after=SENDS ,at=TIME ,for=TIME to say when\n" \
	"      --iwarp           make it an iWARP adapter, not an InfiniBand one\n" \
	"      --mlx5            give it libmlx5's direct interface, for UCX's rc_mlx5\n"

struct vs_soft_options {
	char *faults[32];
	size_t fault_count;
	bool wanted, iwarp, mlx5;
};

/* Both say on stderr what is wrong if they return false. */
bool vs_plant_fault(struct vs_soft_options *options, char *spec);
/* Makes a fabric, which this process then holds, and sets the environment that leads to it. */
bool vs_start_soft(const struct vs_soft_options *options);

#endif
