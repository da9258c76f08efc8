// The program's own libfabric endpoint, on tcp over loopback. MPI only carries the addresses.
#include <mpi.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
	do { \
		long result = (call); \
		if (result < 0) { \
			fprintf(stderr, "%s: %s\n", #call, fi_strerror((int)-result)); \
			exit(1); \
		} \
	} while (0)

static int rank;
static struct fid_ep *ep;
static struct fid_cq *send_cq, *recv_cq;

static void start(int *argc, char ***argv)
{
	struct fi_cq_attr attr = { .format = FI_CQ_FORMAT_TAGGED };
	struct fi_info *hints, *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_av *av;
	char mine[64], all[8 * 64];
	size_t length = sizeof mine;
	int size;

	setenv("FI_PROVIDER", "tcp", 1);
	setenv("FI_OFI_RXM_MSG_RX_SIZE", "32", 1);
	hints = fi_allocinfo();
	MPI_Init(argc, argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	hints->caps = FI_TAGGED;
	hints->ep_attr->type = FI_EP_RDM;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	CHECK(fi_getinfo(FI_VERSION(1, 11), "127.0.0.1", NULL, FI_SOURCE, hints, &info));
	CHECK(fi_fabric(info->fabric_attr, &fabric, NULL));
	CHECK(fi_domain(fabric, info, &domain, NULL));
	CHECK(fi_av_open(domain, &(struct fi_av_attr){ FI_AV_TABLE }, &av, NULL));
	CHECK(fi_cq_open(domain, &attr, &send_cq, NULL));
	CHECK(fi_cq_open(domain, &attr, &recv_cq, NULL));
	CHECK(fi_endpoint(domain, info, &ep, NULL));
	CHECK(fi_ep_bind(ep, &av->fid, 0));
	CHECK(fi_ep_bind(ep, &send_cq->fid, FI_TRANSMIT));
	CHECK(fi_ep_bind(ep, &recv_cq->fid, FI_RECV));
	CHECK(fi_enable(ep));
	CHECK(fi_getname(&ep->fid, mine, &length));
	MPI_Allgather(mine, length, MPI_BYTE, all, length, MPI_BYTE, MPI_COMM_WORLD);
	CHECK(fi_av_insert(av, all, size, NULL, 0, NULL));
}

// Waits for one entry, and exits if that is an error.
static void complete(struct fid_cq *cq)
{
	struct fi_cq_err_entry entry = { 0 };
	ssize_t count;

	while ((count = fi_cq_read(cq, &entry, 1)) == -FI_EAGAIN)
		;
	if (count == -FI_EAVAIL && fi_cq_readerr(cq, &entry, 0) == 1)
		count = -entry.err;
	CHECK(count);
}

static void send_to(int peer, uint64_t tag, const void *data, size_t bytes)
{
	ssize_t status;

	while ((status = fi_tsend(ep, data, bytes, NULL, peer, tag, NULL)) == -FI_EAGAIN)
		fi_cq_read(send_cq, NULL, 0);
	CHECK(status);
	complete(send_cq);
}

static void expect(uint64_t tag, void *data, size_t bytes)
{
	CHECK(fi_trecv(ep, data, bytes, NULL, FI_ADDR_UNSPEC, tag, 0, data));
}

// The provider connects at the first message.
static void connect_pair(void)
{
	char token = 0;

	if (rank == 0) {
		send_to(1, 1, &token, 1);
	} else {
		expect(1, &token, 1);
		complete(recv_cq);
	}
}
