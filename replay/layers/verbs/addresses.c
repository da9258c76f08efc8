#include "replay/layers/verbs/verbs.h"

#include <string.h>

/* Where an address leads. */
struct destination {
	uint64_t host;
	bool is_shared; /* by several hosts, as on separate fabrics or in containers */
};

static struct vs_address_book *book_of(const struct vs_job *job)
{
	return &vs_verbs_job(job)->addresses;
}

static uint64_t host_of(const struct vs_process *process)
{
	return vs_digest(process->host, strlen(process->host));
}

static struct vs_key gid_key(const char *gid)
{
	return VS_KEY(vs_digest(gid, strlen(gid)), 1);
}

struct vs_qp *vs_qps_numbered(const struct vs_job *job, uint32_t qpn)
{
	return vs_map_get(&book_of(job)->by_qpn, VS_KEY(qpn));
}

struct vs_qp *vs_qps_numbered_near(const struct vs_process *process, uint32_t qpn)
{
	return vs_map_get(&book_of(process->job)->by_qpn_and_host, VS_KEY(qpn, host_of(process)));
}

struct vs_qp_search vs_search_qps(const struct vs_job *job, uint32_t qpn,
				  const struct vs_address *address)
{
	const struct vs_address_book *book = book_of(job);
	const struct destination *to =
		address->is_global ? vs_map_get(&book->hosts, gid_key(address->dgid)) : NULL;

	if ((!to || to->is_shared) && address->dlid)
		to = vs_map_get(&book->hosts, VS_KEY(address->dlid));
	if (!to || to->is_shared || book->has_unknown_ports)
		return (struct vs_qp_search){ vs_qps_numbered(job, qpn), false };
	return (struct vs_qp_search){ vs_map_get(&book->by_qpn_and_host, VS_KEY(qpn, to->host)),
				      true };
}

void vs_list_qp(struct vs_qp *qp)
{
	const struct vs_process *process = qp->created.process;
	struct vs_address_book *book = book_of(process->job);

	qp->same_qpn = vs_map_put(&book->by_qpn, VS_KEY(qp->qpn), qp);
	qp->same_qpn_on_host =
		vs_map_put(&book->by_qpn_and_host, VS_KEY(qp->qpn, host_of(process)), qp);
}

void vs_list_port_of(const struct vs_qp *qp)
{
	const struct vs_port *port = vs_port_of(qp);

	book_of(qp->created.process->job)->has_unknown_ports |=
		!port || (port->link_layer == IBV_LINK_LAYER_ETHERNET && !port->gids.len);
}

static void list_address(const struct vs_process *process, struct vs_key key)
{
	struct destination *to = vs_map_ensure(&book_of(process->job)->hosts, key, sizeof(*to));

	to->is_shared |= to->host && to->host != host_of(process);
	to->host = host_of(process);
}

void vs_list_lids(const struct vs_process *process, const struct vs_port *port)
{
	unsigned count = 1U << (port->lmc & 7);

	for (unsigned i = 0; port->link_layer != IBV_LINK_LAYER_ETHERNET && i < count; i++)
		list_address(process, VS_KEY((port->lid & -count) + i));
}

void vs_list_gid(const struct vs_process *process, const char *gid)
{
	list_address(process, gid_key(gid));
}

void vs_address_book_clear(struct vs_address_book *book)
{
	vs_map_clear(&book->by_qpn, NULL);
	vs_map_clear(&book->by_qpn_and_host, NULL);
	vs_map_clear(&book->hosts, free);
}
