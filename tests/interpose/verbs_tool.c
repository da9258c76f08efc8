/* Somebody else's preload. It wraps a symbol, and patches a context's table as we do. */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>

static int (*next_post_send)(struct ibv_qp *, struct ibv_send_wr *, struct ibv_send_wr **);

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	puts("tool: post_send");
	return next_post_send(qp, wr, bad_wr);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	/* RTLD_NEXT must still mean what follows this library, though dlvsym is interposed. */
	__typeof__(&ibv_open_device) next = dlvsym(RTLD_NEXT, "ibv_open_device", "IBVERBS_1.1");
	struct ibv_context *context = next(device);

	puts("tool: open_device");
	next_post_send = context->ops.post_send;
	context->ops.post_send = post_send;
	return context;
}
