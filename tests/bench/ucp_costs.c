/* Prints the nanoseconds that its hook adds to an empty ucp_worker_progress. */
#include "tests/bench/bare.h"

#include <dlfcn.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

static void poll_burst(unsigned (*progress)(ucp_worker_h), ucp_worker_h worker)
{
	for (int i = 0; i < BURST; i++)
		progress(worker);
}

int main(void)
{
	ucp_params_t params = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				.features = UCP_FEATURE_TAG };
	unsigned (*plain)(ucp_worker_h) =
		dlsym(dlopen("libucp.so.0", RTLD_NOW), "ucp_worker_progress");
	double costs[ROUNDS];
	ucp_context_h context;
	ucp_worker_h worker;

	setenv("UCX_TLS", "posix,self", 1);
	if (plain == ucp_worker_progress || ucp_init(&params, NULL, &context) != UCS_OK ||
	    ucp_worker_create(context, &(ucp_worker_params_t){ 0 }, &worker) != UCS_OK) {
		fputs("ucp-costs: it is not recorded, or UCX does not start\n", stderr);
		return EXIT_FAILURE;
	}
	for (int round = 0; round < ROUNDS; round++) {
		costs[round] = COST_OF(poll_burst(ucp_worker_progress, worker));
		costs[round] -= COST_OF(poll_burst(plain, worker));
		usleep(PAUSE_US);
	}
	print_median("empty ucp_worker_progress", costs);
	return 0;
}
