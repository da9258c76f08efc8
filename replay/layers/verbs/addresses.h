/* Finds QPs by number and address. Every adapter of a cluster hands out the same numbers. */
#ifndef VS_REPLAY_LAYERS_VERBS_ADDRESSES_H
#define VS_REPLAY_LAYERS_VERBS_ADDRESSES_H

#include "replay/layers/verbs/qps.h"

/* It starts out zeroed. */
struct vs_address_book {
	struct vs_map by_qpn, by_qpn_and_host;
	struct vs_map hosts;	/* by the LIDs and GIDs of their ports */
	bool has_unknown_ports; /* which any address may lead to */
};

struct vs_qp_search {
	struct vs_qp *first;
	bool is_on_host;
};

/* The job's QPs with this number, latest first, linked by `same_qpn`. */
struct vs_qp *vs_qps_numbered(const struct vs_job *job, uint32_t qpn);
/* Those of this process's host, linked by `same_qpn_on_host`. */
struct vs_qp *vs_qps_numbered_near(const struct vs_process *process, uint32_t qpn);
struct vs_qp_search vs_search_qps(const struct vs_job *job, uint32_t qpn,
				  const struct vs_address *address);
/* Latest first, and without those on hosts that the address is known not to lead to. */
#define VS_EACH_QP_AT(qp, job, qpn, address) \
	for (struct vs_qp_search qp##_search = vs_search_qps(job, qpn, address); \
	     qp##_search.first; qp##_search.first = NULL) \
		for (struct vs_qp * (qp) = qp##_search.first; (qp); \
		     (qp) = qp##_search.is_on_host ? (qp)->same_qpn_on_host : (qp)->same_qpn)

/* For the rest of the layer. */
void vs_list_qp(struct vs_qp *qp);
/* The QP has been put on a port. */
void vs_list_port_of(const struct vs_qp *qp);
void vs_list_lids(const struct vs_process *process, const struct vs_port *port);
void vs_list_gid(const struct vs_process *process, const char *gid);
void vs_address_book_clear(struct vs_address_book *book);

#endif
