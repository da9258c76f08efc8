/* A plug-in that sends itself a message, and prints which library its calls go to. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

__attribute__((visibility("default"))) void send_to_self(void);

void send_to_self(void)
{
	ucp_params_t features = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				  .features = UCP_FEATURE_TAG };
	ucp_ep_params_t self = { .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS };
	ucp_request_param_t plain = { 0 };
	int sent = 7, received = 0;
	ucp_context_h context;
	ucp_worker_h worker;
	size_t length;
	ucp_ep_h ep;
	Dl_info info;

	if (ucp_init(&features, NULL, &context) ||
	    ucp_worker_create(context, &(ucp_worker_params_t){ 0 }, &worker) ||
	    ucp_worker_get_address(worker, (ucp_address_t **)&self.address, &length) ||
	    ucp_ep_create(worker, &self, &ep))
		abort();
	ucp_request_free(ucp_tag_recv_nbx(worker, &received, sizeof(received), 1, 1, &plain));
	ucp_tag_send_nbx(ep, &sent, sizeof(sent), 1, &plain);
	while (!received)
		ucp_worker_progress(worker);
	dladdr((void *)ucp_tag_send_nbx, &info);
	printf("%d through %s\n", received, basename(info.dli_fname));
	ucp_worker_destroy(worker);
}
