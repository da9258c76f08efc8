/*
 * A libfabric with one provider, which does to its tables all that real ones are known to do, and
 * aborts if a hook has got in its way. Each post completes at once. It is steered by
 *
 *	MOCK_MAJOR     the version that it claims
 *	MOCK_REFUSALS  how often it refuses the first send
 *	MOCK_SWAPS     if set, it swaps a table once more after the first send
 *
 * As "tcp" it insists on the address of its domain's table.
 */
#ifndef VS_TESTS_LIBFABRIC_MOCK_H
#define VS_TESTS_LIBFABRIC_MOCK_H

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdlib.h>

#define INSIST(condition) ((condition) ? (void)0 : abort())

enum { MOCK_ANSWER = 42 };

/* Its tagged table has a slot that no known version has. */
struct mock_tagged {
	struct fi_ops_tagged known;
	int (*later)(void);
};

struct mock_rig {
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_cq *cq;
	struct fid_av *av;
	struct fid_ep *ep;
	fi_addr_t self;
};

/* For a benchmark: the same functions, with no hook in between. */
int mock_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context);

static inline struct mock_rig mock_open(__typeof__(&fi_fabric) open_fabric, char *provider,
					enum fi_cq_format format)
{
	struct fi_info info = { .caps = FI_TAGGED, .addr_format = FI_ADDR_EFA };
	struct mock_rig rig;
	uint64_t name;

	INSIST(!open_fabric(&(struct fi_fabric_attr){ .prov_name = provider }, &rig.fabric, NULL));
	INSIST(!fi_domain(rig.fabric, &info, &rig.domain, NULL));
	INSIST(!fi_cq_open(rig.domain, &(struct fi_cq_attr){ .format = format }, &rig.cq, NULL));
	INSIST(!fi_av_open(rig.domain, &(struct fi_av_attr){ 0 }, &rig.av, NULL));
	INSIST(!fi_endpoint(rig.domain, &info, &rig.ep, NULL));
	INSIST(!fi_ep_bind(rig.ep, &rig.av->fid, 0));
	INSIST(!fi_ep_bind(rig.ep, &rig.cq->fid, FI_TRANSMIT | FI_RECV) && !fi_enable(rig.ep));
	INSIST(!fi_getname(&rig.ep->fid, &name, &(size_t){ sizeof(name) }));
	INSIST(fi_av_insert(rig.av, &name, 1, &rig.self, 0, NULL) == 1);
	return rig;
}

#endif
