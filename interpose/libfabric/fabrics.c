/* Hooks on fabrics, from which every other object descends. */
#include "interpose/libfabric/connections.h"
#include "interpose/libfabric/counters.h"
#include "interpose/libfabric/cqs.h"
#include "interpose/libfabric/domains.h"
#include "interpose/resolve.h"

#include <stdio.h>

struct fabric {
	struct vs_fi_object object;
	char provider[FI_NAME_MAX];
};

/* As the newest version has it, whichever we are built with. */
struct fabric_table {
	size_t size;
	int (*domain)(struct fid_fabric *fid, struct fi_info *info, struct fid_domain **domain,
		      void *context);
	void *passive_ep;
	int (*eq_open)(struct fid_fabric *fid, struct fi_eq_attr *attr, struct fid_eq **eq,
		       void *context);
	void *wait_open;
	int (*trywait)(struct fid_fabric *fid, struct fid **fids, int count);
	int (*domain2)(struct fid_fabric *fid, struct fi_info *info, struct fid_domain **domain,
		       uint64_t flags, void *context);
};

_Static_assert(offsetof(struct fabric_table, trywait) == offsetof(struct fi_ops_fabric, trywait),
	       "the table of a fabric has changed");

#define REAL(fabric) VS_FI_REAL(fabric, VS_OPS_TABLE, fabric_table)

static int made_domain(const struct fabric *fabric, const struct fi_info *info,
		       struct fid_domain **domain, int result, const void *caller)
{
	if (!vs_fi_enter())
		return result;
	if (result)
		vs_fi_emit_error(VS_FI_DOMAIN, 0, 0, result, caller);
	else
		vs_fi_add_domain(*domain, info, fabric->provider, fabric->object.is_library);
	vs_leave();
	return result;
}

static int open_domain(struct fid_fabric *fid, struct fi_info *info, struct fid_domain **domain,
		       void *context)
{
	const struct fabric *fabric = vs_fi_record_of(&fid->fid);
	int result = VS_FI_CALL(REAL(fabric)->domain(fid, info, domain, context));

	return made_domain(fabric, info, domain, result, VS_CALLER);
}

static int open_domain2(struct fid_fabric *fid, struct fi_info *info, struct fid_domain **domain,
			uint64_t flags, void *context)
{
	const struct fabric *fabric = vs_fi_record_of(&fid->fid);
	int result = VS_FI_CALL(REAL(fabric)->domain2(fid, info, domain, flags, context));

	return made_domain(fabric, info, domain, result, VS_CALLER);
}

static int open_eq(struct fid_fabric *fid, struct fi_eq_attr *attr, struct fid_eq **eq,
		   void *context)
{
	const struct fabric *fabric = vs_fi_record_of(&fid->fid);
	int result = VS_FI_CALL(REAL(fabric)->eq_open(fid, attr, eq, context));

	if (!result && vs_fi_enter()) {
		vs_fi_add_eq(*eq, fabric->object.is_library);
		vs_leave();
	}
	return result;
}

/* A thread has one wait, so one that may sleep on several CQs and counters is given none. */
static int trywait(struct fid_fabric *fid, struct fid **fids, int count)
{
	const struct fabric *fabric = vs_fi_record_of(&fid->fid);
	int result = VS_FI_CALL(REAL(fabric)->trywait(fid, fids, count)), found = 0;
	struct vs_fi_queue *armed = NULL;

	for (int i = 0; i < count && !result && !vs_fi_is_nested; i++) {
		struct vs_fi_queue *queue = vs_fi_find(&vs_fi_cq_class, fids[i])
						    ?: vs_fi_find(&vs_fi_counter_class, fids[i]);

		armed = queue ?: armed;
		found += queue != NULL;
	}
	if (found == 1)
		vs_record_wait(&armed->polls, VS_FI_TRYWAIT, VS_WAIT_ARMED, VS_CALLER);
	return result;
}

static const struct fabric_table table = {
	.domain = open_domain, .eq_open = open_eq, .trywait = trywait, .domain2 = open_domain2
};
static const struct vs_fi_hooks hooks = VS_FI_HOOKS(table, trywait);
static const struct vs_fi_class class = { .size = sizeof(struct fabric),
					  .hooks[VS_OPS_TABLE] = &hooks };

/* Before the call, so that the process is attached whatever the provider does. */
static bool is_hooked(void)
{
	bool is_known;

	if (!vs_fi_enter())
		return false;
	is_known = vs_fi_examine();
	vs_leave();
	return is_known;
}

static void made_fabric(const struct fi_fabric_attr *attr, struct fid_fabric **fid, int result,
			const void *caller)
{
	struct fabric *fabric;

	if (!vs_enter())
		return;
	if (result)
		vs_fi_emit_error(VS_FI_FABRIC, 0, 0, result, caller);
	fabric = result ? NULL : vs_fi_new_record(&class, &(*fid)->fid, vs_is_made_for_mpi(caller));
	if (fabric) {
		snprintf(fabric->provider, sizeof(fabric->provider), "%s",
			 attr && attr->prov_name ? attr->prov_name : "");
		vs_fi_open(&fabric->object);
	}
	vs_leave();
}

VS_EXPORT int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	static struct vs_symbol symbol = { .name = "fi_fabric", .version = "FABRIC_1.1" };
	__typeof__(&fi_fabric) real = vs_resolve(&symbol);
	bool is_recorded = is_hooked();
	int result = real ? VS_FI_CALL(real(attr, fabric, context)) : -FI_ENOSYS;

	if (is_recorded)
		made_fabric(attr, fabric, result, VS_CALLER);
	return result;
}

VS_EXPORT int fi_fabric2(struct fi_info *info, struct fid_fabric **fabric, uint64_t flags,
			 void *context)
{
	static struct vs_symbol symbol = { .name = "fi_fabric2", .version = "FABRIC_1.8" };
	__typeof__(&fi_fabric2) real = vs_resolve(&symbol);
	bool is_recorded = is_hooked();
	int result = real ? VS_FI_CALL(real(info, fabric, flags, context)) : -FI_ENOSYS;

	if (is_recorded)
		made_fabric(info ? info->fabric_attr : NULL, fabric, result, VS_CALLER);
	return result;
}
