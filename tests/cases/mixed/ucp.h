// The program's own UCP worker, with an endpoint to every rank. MPI only carries the addresses.
#include <mpi.h>
#include <string.h>
#include <ucp/api/ucp.h>

static int rank;
static ucp_worker_h worker;
static ucp_ep_h peers[8];

static inline void start(int *argc, char ***argv)
{
	static char mine[4096], all[8][4096];
	ucp_params_t params = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				.features = UCP_FEATURE_TAG };
	ucp_context_h context;
	ucp_address_t *address;
	size_t length;
	int size;

	MPI_Init(argc, argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	ucp_init(&params, NULL, &context);
	ucp_worker_create(context, &(ucp_worker_params_t){ 0 }, &worker);
	ucp_worker_get_address(worker, &address, &length);
	memcpy(mine, address, length);
	MPI_Allgather(mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
	for (int i = 0; i < size; i++) {
		ucp_ep_params_t to = { .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
				       .address = (void *)all[i] };

		ucp_ep_create(worker, &to, &peers[i]);
	}
}

static inline ucs_status_t finish(void *request)
{
	ucs_status_t status;

	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
		ucp_worker_progress(worker);
	ucp_request_free(request);
	return status;
}

static inline ucs_status_t send_to(int peer, ucp_tag_t tag, const void *data, size_t bytes)
{
	return finish(ucp_tag_send_nbx(peers[peer], data, bytes, tag, &(ucp_request_param_t){ 0 }));
}

static inline void *expect(ucp_tag_t tag, void *data, size_t bytes)
{
	return ucp_tag_recv_nbx(worker, data, bytes, tag, -1, &(ucp_request_param_t){ 0 });
}
