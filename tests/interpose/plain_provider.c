/*
 * A libibverbs whose provider knows no extended objects, as hfi1verbs and siw do not. It is built
 * with ASan, which guards its QPs. The preload is not, so contexts and CQs lie beside dead pages.
 */
#include "tests/interpose/mock_verbs.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* What the library takes every QP for. */
struct verbs_qp {
	struct ibv_qp_ex ibv;
	uint32_t comp_mask;
};

static char *page_between_dead_ones(void)
{
	size_t size = (size_t)getpagesize();
	char *pages = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || mprotect(pages + size, size, PROT_READ | PROT_WRITE))
		abort();
	return pages + size;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	return 0;
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	*wc = (struct ibv_wc){ .wr_id = 1 };
	return 1;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	static struct ibv_device device = { .name = "plain0" }, *list[] = { &device, NULL };

	return list;
}

/* The extended part of a context would lie before it. */
struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = (void *)page_between_dead_ones();

	context->device = device;
	context->ops.post_send = post_send;
	context->ops.poll_cq = poll_cq;
	return context;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	static struct ibv_pd pd;

	pd.context = context;
	return &pd;
}

struct ibv_cq *mockdv_create_cq(struct ibv_context *context, int cqe)
{
	struct ibv_cq *cq = (struct ibv_cq *)(page_between_dead_ones() + getpagesize()) - 1;

	cq->context = context;
	return cq;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	return mockdv_create_cq(context, cqe);
}

/* The provider's own state follows the QP: as many bytes as it is asked for inline, all 0xff. */
struct ibv_qp *mockdv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr, bool builders)
{
	struct ibv_qp *qp = malloc(sizeof(*qp) + attr->cap.max_inline_data) ?: (abort(), NULL);

	*qp = (struct ibv_qp){ .context = pd->context,
			       .pd = pd,
			       .send_cq = attr->send_cq,
			       .recv_cq = attr->recv_cq,
			       .qp_type = attr->qp_type };
	memset(qp + 1, 0xff, attr->cap.max_inline_data);
	return qp;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	return mockdv_create_qp(pd, qp_init_attr, false);
}

/* As blind as the real one. */
struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	struct verbs_qp *assumed = (struct verbs_qp *)qp;

	return assumed->comp_mask ? &assumed->ibv : NULL;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	qp->state = attr->qp_state;
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	free(qp);
	return 0;
}
