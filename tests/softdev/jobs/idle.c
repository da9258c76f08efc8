/*
 * soft-idle [SLEEPS]
 *
 * Holds a QP and polls an empty CQ, as a waiting rank does. Prints "polling" when it starts. Ends
 * once the device has put it to sleep SLEEPS times; without that, never.
 */
#include <infiniband/verbs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	struct ibv_qp_init_attr shape = { .qp_type = IBV_QPT_RC };
	long enough = LONG_MAX;
	struct ibv_wc wc;

	if (context)
		shape.send_cq = shape.recv_cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	if (!context || !ibv_create_qp(ibv_alloc_pd(context), &shape)) {
		perror("soft-idle");
		return EXIT_FAILURE;
	}
	puts("polling");
	fflush(stdout);
	if (argc > 1)
		enough = sleeps() + strtol(argv[1], NULL, 10);
	while (sleeps() < enough)
		for (int i = 0; i < 1000; i++)
			ibv_poll_cq(shape.recv_cq, 1, &wc);
	return EXIT_SUCCESS;
}
