/* Prints the texts and rates that the verbs libraries know. It needs no device. */
#include <rdma/rdma_cma.h>
#include <stdio.h>

int main(void)
{
	for (int i = 0; i <= IBV_WC_TM_RNDV_INCOMPLETE; i++) {
		printf("%d: %s; %s; %s; %s\n", i, ibv_wc_status_str(i), ibv_event_type_str(i),
		       ibv_port_state_str(i), ibv_node_type_str(i));
		if (i <= RDMA_CM_EVENT_TIMEWAIT_EXIT)
			puts(rdma_event_str(i));
		if (i <= IBV_RATE_600_GBPS)
			printf("%d Mb/s, %d times, and back %d %d\n", ibv_rate_to_mbps(i),
			       ibv_rate_to_mult(i), mbps_to_ibv_rate(ibv_rate_to_mbps(i)),
			       mult_to_ibv_rate(ibv_rate_to_mult(i)));
	}
	return 0;
}
