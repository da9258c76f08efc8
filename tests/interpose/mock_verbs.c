#include "tests/interpose/mock_verbs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#undef ibv_reg_mr
#undef ibv_query_port

#define NEW(type, ...) ((type *)copy(&(type){ __VA_ARGS__ }, sizeof(type)))

enum { MAX_ENTRIES = 256, GRANTED_EXTRA = 1 };

struct context {
	int async_writer;
	struct verbs_context verbs;
};

struct channel {
	struct ibv_comp_channel ibv;
	int writer;
};

struct cq {
	struct ibv_cq_ex ibv;
	bool armed;
	unsigned first, last;
	struct ibv_wc current, entries[MAX_ENTRIES];
};

struct receives {
	unsigned first, last, size;
	uint64_t wr_ids[MAX_ENTRIES];
};

struct srq {
	struct ibv_srq ibv;
	struct receives receives;
};

struct qp {
	struct ibv_qp_ex ibv;
	struct ibv_qp_cap cap;
	enum ibv_qp_state true_state;
	struct receives receives;
	unsigned built;
	struct ibv_send_wr batch[MAX_ENTRIES];
	struct ibv_sge lengths[MAX_ENTRIES];
};

static struct ibv_device devices[] = { { .name = "mock0" }, { .name = "mock1" } };
static atomic_uint last_number = 0x10;

static void *copy(const void *from, size_t size)
{
	return memcpy(malloc(size) ?: (abort(), NULL), from, size);
}

static void *refuse(int error)
{
	errno = error;
	return NULL;
}

static void must(bool worked)
{
	if (!worked)
		abort();
}

static void complete(struct ibv_cq *ibv, struct ibv_wc wc)
{
	struct cq *cq = (struct cq *)ibv;

	pthread_mutex_lock(&ibv->mutex);
	cq->entries[cq->last++ % MAX_ENTRIES] = wc;
	if (cq->armed && ibv->channel)
		must(write(((struct channel *)ibv->channel)->writer, &ibv, sizeof(ibv)) > 0);
	cq->armed = false;
	pthread_mutex_unlock(&ibv->mutex);
}

static int poll_cq(struct ibv_cq *ibv, int room, struct ibv_wc *wc)
{
	struct cq *cq = (struct cq *)ibv;
	int count = 0;

	pthread_mutex_lock(&ibv->mutex);
	while (count < room && cq->first != cq->last)
		wc[count++] = cq->entries[cq->first++ % MAX_ENTRIES];
	pthread_mutex_unlock(&ibv->mutex);
	return count;
}

static int poll_cq_of_second_device(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	int count = poll_cq(cq, room, wc);

	for (int i = 0; i < count; i++)
		wc[i].wr_id |= MOCK_SECOND_DEVICE;
	return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	((struct cq *)cq)->armed = true;
	return 0;
}

static void carry_out(struct qp *qp, const struct ibv_send_wr *wr)
{
	struct ibv_qp *ibv = &qp->ibv.qp_base;
	struct receives *receives = ibv->srq ? &((struct srq *)ibv->srq)->receives : &qp->receives;
	struct ibv_wc wc = { .wr_id = wr->wr_id,
			     .opcode = wr->opcode == IBV_WR_SEND ? IBV_WC_SEND : IBV_WC_RDMA_WRITE,
			     .qp_num = ibv->qp_num,
			     .byte_len = MOCK_JUNK,
			     .src_qp = MOCK_JUNK };

	if (qp->true_state == IBV_QPS_ERR) {
		wc.status = IBV_WC_RETRY_EXC_ERR;
		wc.opcode = IBV_WC_RECV;
		wc.vendor_err = 0x81;
	}
	if (wc.status || wr->send_flags & IBV_SEND_SIGNALED)
		complete(ibv->send_cq, wc);
	if (wc.status || (wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM) ||
	    receives->first == receives->last)
		return;
	wc = (struct ibv_wc){ .wr_id = receives->wr_ids[receives->first++ % MAX_ENTRIES],
			      .opcode = IBV_WC_RECV,
			      .qp_num = ibv->qp_num,
			      .imm_data = wr->imm_data };
	for (int i = 0; i < wr->num_sge; i++)
		wc.byte_len += wr->sg_list[i].length;
	complete(ibv->recv_cq, wc);
}

static int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct qp *qp = (struct qp *)ibv;

	for (unsigned count = 0; wr; wr = wr->next, count++) {
		if (count == qp->cap.max_send_wr || (unsigned)wr->num_sge > qp->cap.max_send_sge) {
			*bad_wr = wr;
			return count == qp->cap.max_send_wr ? ENOMEM : EINVAL;
		}
		carry_out(qp, wr);
	}
	return 0;
}

static int receive(struct receives *queue, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		if (queue->last - queue->first == queue->size) {
			*bad_wr = wr;
			return ENOMEM;
		}
		queue->wr_ids[queue->last++ % MAX_ENTRIES] = wr->wr_id;
	}
	return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	*bad_wr = NULL;
	return qp->state == IBV_QPS_RESET ? EINVAL
					  : receive(&((struct qp *)qp)->receives, wr, bad_wr);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return receive(&((struct srq *)srq)->receives, wr, bad_wr);
}

static void wr_start(struct ibv_qp_ex *qp)
{
	((struct qp *)qp)->built = 0;
}

static void build(struct ibv_qp_ex *ibv, enum ibv_wr_opcode opcode)
{
	struct qp *qp = (struct qp *)ibv;

	qp->batch[qp->built] = (struct ibv_send_wr){ .wr_id = ibv->wr_id,
						     .opcode = opcode,
						     .send_flags = ibv->wr_flags,
						     .sg_list = &qp->lengths[qp->built],
						     .num_sge = 1 };
	qp->lengths[qp->built++].length = 0;
}

static void wr_send(struct ibv_qp_ex *qp)
{
	build(qp, IBV_WR_SEND);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, __be32 immediate)
{
	build(qp, IBV_WR_RDMA_WRITE_WITH_IMM);
}

static void wr_set_inline_data(struct ibv_qp_ex *ibv, void *addr, size_t length)
{
	struct qp *qp = (struct qp *)ibv;

	qp->lengths[qp->built - 1].length += length;
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *list)
{
	for (size_t i = 0; i < count; i++)
		wr_set_inline_data(qp, NULL, list[i].length);
}

static int wr_complete(struct ibv_qp_ex *ibv)
{
	struct qp *qp = (struct qp *)ibv;

	for (unsigned i = 0; i < qp->built; i++)
		carry_out(qp, &qp->batch[i]);
	return 0;
}

static int wr_complete_too_early(struct ibv_qp_ex *qp)
{
	return EINVAL;
}

struct ibv_qp *mockdv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr, bool builders)
{
	struct qp *qp;

	if (attr->cap.max_send_wr >= MAX_ENTRIES)
		return refuse(EINVAL);
	attr->cap.max_send_wr += GRANTED_EXTRA;
	qp = NEW(struct qp, .cap = attr->cap, .receives.size = attr->cap.max_recv_wr,
		 .ibv.qp_base = { .context = pd->context,
				  .pd = pd,
				  .send_cq = attr->send_cq,
				  .recv_cq = attr->recv_cq,
				  .srq = attr->srq,
				  .qp_num = ++last_number,
				  .qp_type = attr->qp_type });
	if (builders) {
		qp->ibv.wr_start = qp->ibv.wr_abort = wr_start;
		qp->ibv.wr_send = wr_send;
		qp->ibv.wr_rdma_write_imm = wr_rdma_write_imm;
		qp->ibv.wr_set_inline_data = wr_set_inline_data;
		qp->ibv.wr_set_sge_list = wr_set_sge_list;
		qp->ibv.wr_complete = wr_complete_too_early;
	}
	return &qp->ibv.qp_base;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	return mockdv_create_qp(attr->pd, (struct ibv_qp_init_attr *)attr, true);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	return mockdv_create_qp(pd, qp_init_attr, false);
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	return ((struct ibv_qp_ex *)qp)->wr_start ? (struct ibv_qp_ex *)qp : NULL;
}

int ibv_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int attr_mask)
{
	struct qp *qp = (struct qp *)ibv;

	if (attr->qp_state > ibv->state + 1)
		return errno = EINVAL;
	ibv->state = qp->true_state = attr->qp_state;
	if (qp->ibv.wr_start && ibv->state == IBV_QPS_RTS)
		qp->ibv.wr_complete = wr_complete;
	return 0;
}

/* The queries spoil errno, as those do that fall back on sysfs. */
int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		 struct ibv_qp_init_attr *init_attr)
{
	*init_attr = (struct ibv_qp_init_attr){ .cap = ((struct qp *)qp)->cap };
	qp->state = attr->qp_state = ((struct qp *)qp)->true_state;
	errno = ENOTTY;
	return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	*device_attr = (struct ibv_device_attr){ .fw_ver = "1.2.3",
						 .phys_port_cnt = 1,
						 .max_qp_wr = MAX_ENTRIES - 1 };
	errno = ENOTTY;
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	*(struct ibv_port_attr *)port_attr = (struct ibv_port_attr){
		.state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_2048, .lid = 7, .gid_tbl_len = 2
	};
	return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index, union ibv_gid *gid)
{
	inet_pton(AF_INET6, index ? "::" : "fe80::7", gid->raw);
	errno = ENOTTY;
	return 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
	*pkey = htons(0x8001);
	return 0;
}

void mockdv_break_qp(struct ibv_qp *qp)
{
	struct ibv_async_event event = { .element.qp = qp, .event_type = IBV_EVENT_QP_FATAL };
	struct context *context =
		(void *)((char *)qp->context - offsetof(struct context, verbs.context));

	((struct qp *)qp)->true_state = IBV_QPS_ERR;
	must(write(context->async_writer, &event, sizeof(event)) > 0);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	return read(context->async_fd, event, sizeof(*event)) > 0 ? 0 : -1;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
}

struct ibv_cq *mockdv_create_cq(struct ibv_context *context, int cqe)
{
	if (cqe > MAX_ENTRIES)
		return refuse(EINVAL);
	return (struct ibv_cq *)NEW(struct cq, .ibv = { .context = context, .cqe = MAX_ENTRIES });
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	struct ibv_cq *cq = mockdv_create_cq(context, cqe);

	if (cq)
		cq->channel = channel;
	return cq;
}

static int next_poll(struct ibv_cq_ex *ibv)
{
	struct cq *cq = (struct cq *)ibv;

	if (!poll_cq(ibv_cq_ex_to_cq(ibv), 1, &cq->current))
		return ENOENT;
	ibv->wr_id = cq->current.wr_id;
	ibv->status = cq->current.status;
	return 0;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	return next_poll(cq);
}

static void end_poll(struct ibv_cq_ex *cq)
{
}

#define READER(type, field) \
	static type read_##field(struct ibv_cq_ex *cq) \
	{ \
		return ((struct cq *)cq)->current.field; \
	}
READER(enum ibv_wc_opcode, opcode)
READER(unsigned, wc_flags)
READER(uint32_t, vendor_err)
READER(uint32_t, byte_len)

struct ibv_cq_ex *mockdv_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)mockdv_create_cq(context, 1);

	cq->channel = attr->channel;
	cq->start_poll = start_poll;
	cq->next_poll = next_poll;
	cq->end_poll = end_poll;
	cq->read_opcode = read_opcode;
	cq->read_wc_flags = read_wc_flags;
	cq->read_vendor_err = read_vendor_err;
	cq->read_byte_len = attr->wc_flags & IBV_WC_EX_WITH_BYTE_LEN ? read_byte_len : NULL;
	return cq;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	int ends[2];

	must(!pipe(ends));
	return &NEW(struct channel, { .context = context, .fd = ends[0] }, ends[1])->ibv;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	return read(channel->fd, cq, sizeof(*cq)) > 0 ? 0 : -1;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned int nevents)
{
}

struct ibv_context *mockdv_open_device(struct ibv_device *device)
{
	struct context *context = NEW(struct context, 0);
	int ends[2];

	must(!pipe(ends));
	context->async_writer = ends[1];
	/* That of an older library: it ends before query_port, whose slot is the provider's. */
	context->verbs = (struct verbs_context){
		.sz = sizeof(context->verbs) - offsetof(struct verbs_context, create_cq_ex),
		.query_port = (void *)abort,
		.create_cq_ex = mockdv_create_cq_ex,
		.create_qp_ex = create_qp_ex,
		.context = { .device = device,
			     .async_fd = ends[0],
			     .abi_compat = __VERBS_ABI_IS_EXTENDED,
			     .ops = { .poll_cq = device == devices ? poll_cq
								   : poll_cq_of_second_device,
				      .req_notify_cq = req_notify_cq,
				      .post_send = post_send,
				      .post_recv = post_recv,
				      .post_srq_recv = post_srq_recv } },
	};
	return &context->verbs.context;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	static struct ibv_device *list[] = { &devices[0], &devices[1], NULL };

	return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	return mockdv_open_device(device);
}

/* Whoever uses a closed context's tables will crash. */
int ibv_close_device(struct ibv_context *context)
{
	memset(context, 0x5a, sizeof(*context));
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	return NEW(struct ibv_pd, .context = context);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned int access)
{
	uint32_t key = ++last_number;

	if (!addr)
		return refuse(EFAULT);
	return NEW(struct ibv_mr, pd->context, pd, addr, length, .lkey = key, .rkey = key + 0x100);
}

/* Through the PLT, as in the real library. */
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}

/* It passes no other verb, and spoils the attributes. */
struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *mr_init_attr)
{
	struct mock_mr_attr *attr = (struct mock_mr_attr *)mr_init_attr;
	uint32_t key = ++last_number;

	attr->access = 0;
	if (!(attr->comp_mask & (MOCK_MR_ADDR | MOCK_MR_FD)))
		return refuse(EINVAL);
	return NEW(struct ibv_mr, pd->context, pd, attr->addr, attr->length, .lkey = key,
		   .rkey = key + 0x100);
}

struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, struct ibv_buf *buf, void *addr, size_t length,
			      int access)
{
	struct mock_mr_attr attr = { length, access, MOCK_MR_ADDR, .addr = addr, .buf = buf };

	return ibv_reg_mr_ex(pd, (struct ibv_mr_init_attr *)&attr);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	srq_init_attr->attr.max_wr += GRANTED_EXTRA;
	return &NEW(struct srq, { .context = pd->context, .pd = pd },
		    .receives.size = srq_init_attr->attr.max_wr)
			->ibv;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	return NEW(struct ibv_ah, .context = pd->context, .pd = pd);
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	return errno = EBUSY;
}

#define DESTROYER(function, type, name) \
	int function(struct type *name) \
	{ \
		free(name); \
		return 0; \
	}
DESTROYER(ibv_dereg_mr, ibv_mr, mr)
DESTROYER(ibv_destroy_ah, ibv_ah, ah)
DESTROYER(ibv_destroy_cq, ibv_cq, cq)
DESTROYER(ibv_destroy_qp, ibv_qp, qp)
DESTROYER(ibv_destroy_srq, ibv_srq, srq)
