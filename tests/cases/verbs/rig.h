// Set-up shared by the verbs cases. Build one with
//   cc -g -O1 -Wall -Wextra CASE.c -libverbs -lrdmacm -lpthread
// and start it once per rank with RANK, WORLD_SIZE and CASE_DIR (an empty folder) set.
// Cases that use librdmacm also read CASE_ADDR, a local address of the device.
#ifndef RIG_H
#define RIG_H

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <rdma/rdma_cma.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PORT = 1, ROCE_GID_INDEX = 1, KIB = 1024, MIB = 1024 * KIB };
enum { READ_WRITE = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE };

struct endpoint {
	uint32_t qpn, psn;
	uint16_t lid;
	union ibv_gid gid;
};

struct region {
	uint64_t addr;
	uint32_t rkey;
};

static int rank, world;
static const char *case_dir;
static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_port_attr port;
static union ibv_gid gid;
static uint64_t next_wr_id = 1;
static uint8_t rnr_retry = 7; // Used by connect_qp; 7 retries without end.

// ---- Errors ----

static inline const char *failure_flag(void)
{
	static char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/failed", case_dir);
	return path;
}

// Prints the symptom, releases the ranks that wait in fetch(), and exits.
__attribute__((noreturn, format(printf, 1, 2))) static inline void fail(const char *format, ...)
{
	char text[256];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	fprintf(stderr, "rank %d: %s\n", rank, text);
	if (case_dir)
		close(creat(failure_flag(), 0644));
	exit(1);
}

// Verbs return an error number; librdmacm and libc return -1 and set errno.
static inline void check(int result, const char *call)
{
	int error = result == -1 ? errno : abs(result);
	if (result)
		fail("%.*s: %s (%d)", (int)strcspn(call, "("), call, strerror(error), result);
}

static inline void *need(void *object, const char *call)
{
	check(object ? 0 : -1, call);
	return object;
}

#define CHECK(call) check(call, #call)
#define NEED(call) need(call, #call)

// ---- Exchange through files ----

static inline void nap(int ms)
{
	usleep(ms * 1000);
}

static inline void publish(const char *name, int slot, const void *data, size_t size)
{
	char draft[PATH_MAX], path[PATH_MAX];
	snprintf(draft, sizeof draft, "%s/draft.%d", case_dir, rank);
	snprintf(path, sizeof path, "%s/%s.%d.%d", case_dir, name, rank, slot);
	FILE *file = NEED(fopen(draft, "w"));
	fwrite(data, 1, size, file);
	CHECK(fclose(file));
	CHECK(rename(draft, path));
}

static inline void fetch(int from, const char *name, int slot, void *data, size_t size)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s.%d.%d", case_dir, name, from, slot);
	for (;; nap(2)) {
		bool job_failed = access(failure_flag(), F_OK) == 0;
		FILE *file = fopen(path, "r");
		if (file) {
			if (fread(data, 1, size, file) != size)
				fail("short record from rank %d", from);
			fclose(file);
			return;
		}
		if (job_failed)
			fail("leaving: another rank has failed");
	}
}

static inline void barrier(void)
{
	static int round;
	char token = 0;
	publish("barrier", ++round, &token, 1);
	for (int peer = 0; peer < world; peer++)
		fetch(peer, "barrier", round, &token, 1);
}

static inline void read_environment(void)
{
	if (!getenv("RANK") || !getenv("WORLD_SIZE") || !getenv("CASE_DIR"))
		fail("RANK, WORLD_SIZE and CASE_DIR must be set");
	rank = (int)strtol(getenv("RANK"), NULL, 10);
	world = (int)strtol(getenv("WORLD_SIZE"), NULL, 10);
	case_dir = getenv("CASE_DIR");
}

// ---- Plain verbs ----

static inline bool is_roce(void)
{
	return port.link_layer == IBV_LINK_LAYER_ETHERNET;
}

static inline void rig_open(void)
{
	struct ibv_device **devices = NEED(ibv_get_device_list(NULL));
	if (!devices[0])
		fail("no RDMA device");
	context = NEED(ibv_open_device(devices[0]));
	ibv_free_device_list(devices);
	CHECK(ibv_query_port(context, PORT, &port));
	CHECK(ibv_query_gid(context, PORT, is_roce() ? ROCE_GID_INDEX : 0, &gid));
	pd = NEED(ibv_alloc_pd(context));
}

static inline void rig_start(void)
{
	read_environment();
	rig_open();
}

static inline void *map_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		fail("mmap: %s", strerror(errno));
	return pages;
}

static inline struct ibv_mr *make_mr(size_t size)
{
	return NEED(ibv_reg_mr(pd, map_pages(size), size, READ_WRITE));
}

static inline struct ibv_cq *make_cq(int entries)
{
	return NEED(ibv_create_cq(context, entries, NULL, NULL, 0));
}

static inline struct ibv_qp_init_attr rc_shape(struct ibv_cq *cq, int sends, int receives)
{
	struct ibv_qp_cap cap = {
		.max_send_wr = sends, .max_recv_wr = receives, .max_send_sge = 1, .max_recv_sge = 1
	};
	return (struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .cap = cap, .qp_type = IBV_QPT_RC
	};
}

// Returns a QP in INIT.
static inline struct ibv_qp *make_qp(struct ibv_qp_init_attr shape)
{
	struct ibv_qp *qp = NEED(ibv_create_qp(pd, &shape));
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT,
				    .port_num = PORT,
				    .qp_access_flags = READ_WRITE };
	int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	CHECK(ibv_modify_qp(qp, &attr, mask));
	return qp;
}

static inline uint32_t first_psn(struct ibv_qp *qp)
{
	return 0x100000 | ((qp->qp_num * 40503u + rank) & 0xfffff);
}

// Once per pair of ranks.
static inline struct endpoint trade_endpoints(struct ibv_qp *qp, int peer)
{
	struct endpoint mine = { qp->qp_num, first_psn(qp), port.lid, gid }, theirs;
	publish("endpoint", peer, &mine, sizeof mine);
	fetch(peer, "endpoint", rank, &theirs, sizeof theirs);
	return theirs;
}

// INIT to RTS. A send that is never acknowledged fails after about a second.
static inline void connect_qp(struct ibv_qp *qp, struct endpoint remote)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.path_mtu = port.active_mtu,
		.dest_qp_num = remote.qpn,
		.rq_psn = remote.psn,
		.sq_psn = first_psn(qp),
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = 18,
		.timeout = 15,
		.retry_cnt = 6,
		.rnr_retry = rnr_retry,
		.ah_attr = { .dlid = remote.lid, .port_num = PORT, .is_global = is_roce() },
	};
	if (is_roce())
		attr.ah_attr.grh = (struct ibv_global_route){ .dgid = remote.gid,
							      .sgid_index = ROCE_GID_INDEX,
							      .hop_limit = 1 };
	int to_rtr = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	int to_rts = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
		     IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY;
	CHECK(ibv_modify_qp(qp, &attr, to_rtr));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(ibv_modify_qp(qp, &attr, to_rts));
}

// Returns when both ends are in RTS.
static inline struct ibv_qp *link_to(int peer, struct ibv_qp_init_attr shape)
{
	struct ibv_qp *qp = make_qp(shape);
	char token = 0;
	connect_qp(qp, trade_endpoints(qp, peer));
	publish("ready", peer, &token, 1);
	fetch(peer, "ready", rank, &token, 1);
	return qp;
}

static inline void offer_region(int slot, struct ibv_mr *mr)
{
	struct region region = { (uintptr_t)mr->addr, mr->rkey };
	publish("region", slot, &region, sizeof region);
}

static inline struct region take_region(int from, int slot)
{
	struct region region;
	fetch(from, "region", slot, &region, sizeof region);
	return region;
}

static inline struct ibv_sge head_of(struct ibv_mr *mr, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr, length, mr->lkey };
}

static inline int post_recv(struct ibv_qp *qp, struct ibv_sge sge)
{
	struct ibv_recv_wr wr = { .wr_id = next_wr_id++, .sg_list = &sge, .num_sge = 1 }, *bad;
	return qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad);
}

static inline int post(struct ibv_qp *qp, enum ibv_wr_opcode opcode, struct ibv_sge sge,
		       struct region remote, unsigned flags)
{
	struct ibv_send_wr *bad;
	struct ibv_send_wr wr = { .wr_id = next_wr_id++,
				  .sg_list = &sge,
				  .num_sge = 1,
				  .opcode = opcode,
				  .send_flags = flags,
				  .wr.rdma = { remote.addr, remote.rkey } };
	return ibv_post_send(qp, &wr, &bad);
}

static inline int post_send(struct ibv_qp *qp, struct ibv_sge sge)
{
	return post(qp, IBV_WR_SEND, sge, (struct region){ 0 }, IBV_SEND_SIGNALED);
}

static inline int post_write(struct ibv_qp *qp, struct ibv_sge sge, struct region remote)
{
	return post(qp, IBV_WR_RDMA_WRITE, sge, remote, IBV_SEND_SIGNALED);
}

static inline struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count;
	while ((count = ibv_poll_cq(cq, 1, &wc)) == 0)
		nap(1);
	if (count < 0)
		fail("ibv_poll_cq returned %d", count);
	return wc;
}

// Waits for `count` successful completions.
static inline void complete(struct ibv_cq *cq, int count)
{
	while (count-- > 0) {
		struct ibv_wc wc = next_completion(cq);
		if (wc.status != IBV_WC_SUCCESS)
			fail("completion with status %d (%s)", wc.status,
			     ibv_wc_status_str(wc.status));
	}
}

// ---- librdmacm ----

static struct rdma_event_channel *cm_channel;

static inline struct sockaddr_in case_address(uint16_t network_port)
{
	const char *text = getenv("CASE_ADDR");
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = network_port };
	if (inet_pton(AF_INET, text ? text : "127.0.0.1", &address.sin_addr) != 1)
		fail("bad CASE_ADDR");
	return address;
}

static inline void cm_start(void)
{
	read_environment();
	cm_channel = NEED(rdma_create_event_channel());
}

// Takes and acknowledges one event. The copy's private data is no longer valid.
static inline struct rdma_cm_event cm_next(void)
{
	struct rdma_cm_event *event;
	CHECK(rdma_get_cm_event(cm_channel, &event));
	struct rdma_cm_event copy = *event;
	CHECK(rdma_ack_cm_event(event));
	return copy;
}

static inline struct rdma_cm_id *cm_expect(enum rdma_cm_event_type type)
{
	struct rdma_cm_event event = cm_next();
	if (event.event != type)
		fail("got %s, status %d", rdma_event_str(event.event), event.status);
	return event.id;
}

// Binds a free port; the caller listens.
static inline struct rdma_cm_id *cm_bind(void)
{
	struct rdma_cm_id *id;
	struct sockaddr_in address = case_address(0);
	CHECK(rdma_create_id(cm_channel, &id, NULL, RDMA_PS_TCP));
	CHECK(rdma_bind_addr(id, (struct sockaddr *)&address));
	return id;
}

static inline void cm_announce(struct rdma_cm_id *id)
{
	uint16_t network_port = rdma_get_src_port(id);
	publish("port", 0, &network_port, sizeof network_port);
}

static inline void cm_make_qp(struct rdma_cm_id *id)
{
	context = id->verbs;
	if (!pd)
		pd = NEED(ibv_alloc_pd(context));
	struct ibv_qp_init_attr shape = rc_shape(make_cq(64), 16, 16);
	CHECK(rdma_create_qp(id, pd, &shape));
}

// Returns an id with a route to the peer's announced port and a QP; the caller connects.
static inline struct rdma_cm_id *cm_resolve(int peer)
{
	struct rdma_cm_id *id;
	uint16_t network_port;
	fetch(peer, "port", 0, &network_port, sizeof network_port);
	struct sockaddr_in address = case_address(network_port);
	CHECK(rdma_create_id(cm_channel, &id, NULL, RDMA_PS_TCP));
	CHECK(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 2000));
	cm_expect(RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK(rdma_resolve_route(id, 2000));
	cm_expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
	cm_make_qp(id);
	return id;
}

static inline struct rdma_conn_param *cm_parameters(void)
{
	static struct rdma_conn_param parameters = { .responder_resources = 1,
						     .initiator_depth = 1,
						     .retry_count = 6,
						     .rnr_retry_count = 7 };
	return &parameters;
}

#endif
