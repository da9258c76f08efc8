/* The port's addresses, and address handles. */
#include "transport/softdev/driver.h"

#include <stdlib.h>

#define LINK_LOCAL_PREFIX 0xfe80000000000000ULL
#define GUID 0x0276730000000001ULL /* locally administered */
#define MAX_SL 15

VS_EXPORT int ibv_query_gid_type(struct ibv_context *context, uint8_t port, unsigned index,
				 int *type);

union ibv_gid vs_port_gid(void)
{
	return (union ibv_gid){ .global = { htobe64(LINK_LOCAL_PREFIX), htobe64(GUID) } };
}

enum ibv_mtu vs_port_mtu(void)
{
	return (enum ibv_mtu)(__builtin_ctzll(vs_nic.limits.mtu) - 7);
}

bool vs_is_valid_address(const struct ibv_ah_attr *attr)
{
	return attr->port_num == VS_PORT && attr->sl <= MAX_SL &&
	       !(attr->is_global && attr->grh.sgid_index);
}

bool vs_is_reachable(const struct ibv_ah_attr *attr)
{
	union ibv_gid gid = vs_port_gid();

	return attr->dlid == VS_LID &&
	       (!attr->is_global || !memcmp(attr->grh.dgid.raw, gid.raw, sizeof(gid.raw)));
}

/* Both tables have one entry. */
static int check_entry(uint32_t port, uint32_t index)
{
	if (port == VS_PORT && !index)
		return 0;
	errno = EINVAL;
	return -1;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	if (check_entry(port, (uint32_t)index))
		return -1;
	*gid = vs_port_gid();
	return 0;
}

int ibv_query_gid_type(struct ibv_context *context, uint8_t port, unsigned index, int *type)
{
	*type = 0;
	return check_entry(port, index);
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_size)
{
	if (flags || entry_size < sizeof(*entry) || check_entry(port, index))
		return EINVAL;
	*entry = (struct ibv_gid_entry){ vs_port_gid(), 0, VS_PORT, IBV_GID_TYPE_IB, 0 };
	return 0;
}

ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
			     size_t max_entries, uint32_t flags, size_t entry_size)
{
	if (!max_entries || _ibv_query_gid_ex(context, VS_PORT, 0, entries, flags, entry_size))
		return -EINVAL;
	return 1;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
	if (check_entry(port, (uint32_t)index))
		return -1;
	*pkey = VS_PKEY;
	return 0;
}

int ibv_get_pkey_index(struct ibv_context *context, uint8_t port, __be16 pkey)
{
	return check_entry(port, pkey != VS_PKEY);
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct vs_ah *ah;
	int error;

	if (vs_fabric->iwarp || !vs_is_valid_address(attr))
		return vs_no_object(vs_fabric->iwarp ? EOPNOTSUPP : EINVAL);
	ah = malloc(sizeof(*ah));
	if (!ah)
		return NULL;
	*ah = (struct vs_ah){ { .context = pd->context, .pd = pd }, *attr, NULL };
	error = vs_admit(pd->context, &vs_context_of(pd->context)->ahs, vs_nic.limits.max_ah,
			 &ah->ah.handle);
	if (error) {
		free(ah);
		return vs_no_object(error);
	}
	vs_pd_of(pd)->users++;
	return &ah->ah;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
	if (!vs_enter(ah->context))
		return EIO;
	vs_pd_of(ah->pd)->users--;
	vs_context_of(ah->context)->ahs--;
	vs_release_direct(&VS_CONTAINER(ah, struct vs_ah, ah)->direct);
	free(VS_CONTAINER(ah, struct vs_ah, ah));
	return vs_leave_with(0);
}

int ibv_init_ah_from_wc(struct ibv_context *context, uint8_t port, struct ibv_wc *wc,
			struct ibv_grh *grh, struct ibv_ah_attr *attr)
{
	*attr = (struct ibv_ah_attr){ .dlid = wc->slid, .sl = wc->sl, .port_num = port };
	if (wc->wc_flags & IBV_WC_GRH) {
		uint32_t flow = be32toh(grh->version_tclass_flow);

		attr->is_global = 1;
		attr->grh = (struct ibv_global_route){ .dgid = grh->sgid,
						       .flow_label = flow & 0xfffff,
						       .hop_limit = grh->hop_limit,
						       .traffic_class = (uint8_t)(flow >> 20) };
	}
	return check_entry(port, 0);
}

struct ibv_ah *ibv_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc, struct ibv_grh *grh,
				     uint8_t port)
{
	struct ibv_ah_attr attr;

	return ibv_init_ah_from_wc(pd->context, port, wc, grh, &attr) ? NULL
								      : ibv_create_ah(pd, &attr);
}
