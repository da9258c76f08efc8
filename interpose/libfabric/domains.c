#include "interpose/libfabric/domains.h"

#include "interpose/libfabric/counters.h"
#include "interpose/libfabric/cqs.h"
#include "interpose/libfabric/endpoints.h"
#include "interpose/libfabric/vectors.h"
#include "interpose/modules.h"

#include <string.h>
#include <sys/param.h>

/* As the newest version has it, whichever we are built with. */
struct domain_table {
	size_t size;
	__typeof__(((struct fi_ops_domain *)NULL)->av_open) av_open;
	__typeof__(((struct fi_ops_domain *)NULL)->cq_open) cq_open;
	__typeof__(((struct fi_ops_domain *)NULL)->endpoint) endpoint, scalable_ep;
	__typeof__(((struct fi_ops_domain *)NULL)->cntr_open) cntr_open;
	void *poll_open, *stx_ctx;
	__typeof__(((struct fi_ops_domain *)NULL)->srx_ctx) srx_ctx;
	void *query_atomic, *query_collective;
	int (*endpoint2)(struct fid_domain *fid, struct fi_info *info, struct fid_ep **ep,
			 uint64_t flags, void *context);
};

_Static_assert(offsetof(struct domain_table, srx_ctx) == offsetof(struct fi_ops_domain, srx_ctx),
	       "the table of a domain has changed");

/*
 * tcp tells its kinds of domain apart by the addresses of their tables. So those get the hooks in
 * place, where domains that are not recorded reach them too.
 */
struct shared_table {
	struct vs_handle handle;
	struct domain_table real;
};

static const char shared_kind;
static const struct vs_fi_class shared_class = { .size = sizeof(struct vs_fi_domain) };

static const struct domain_table *real_of(const struct fid_domain *fid)
{
	const struct shared_table *shared = vs_handle_find(&shared_kind, fid->ops);

	return shared ? &shared->real
		      : VS_FI_REAL((struct vs_fi_domain *)vs_fi_record_of(&fid->fid), VS_OPS_TABLE,
				   domain_table);
}

/* As vs_enter(), and gives the record. */
static struct vs_fi_domain *enter(const struct fid_domain *fid)
{
	struct vs_fi_domain *domain = vs_fi_record_of(&fid->fid);

	return domain && domain->object.is_open && vs_fi_enter() ? domain : NULL;
}

/* The body of a hook with `fid` in scope. `add` may use `domain`. */
#define MAKE(call, add) \
	int result = VS_FI_CALL(real_of(fid)->call); \
	struct vs_fi_domain *domain = result ? NULL : enter(fid); \
\
	if (domain) { \
		add; \
		vs_leave(); \
	} \
	return result

static int open_av(struct fid_domain *fid, struct fi_av_attr *attr, struct fid_av **av,
		   void *context)
{
	MAKE(av_open(fid, attr, av, context), vs_fi_add_vector(*av, attr, domain));
}

static int open_cq(struct fid_domain *fid, struct fi_cq_attr *attr, struct fid_cq **cq,
		   void *context)
{
	MAKE(cq_open(fid, attr, cq, context), vs_fi_add_cq(*cq, attr, domain->object.is_library));
}

static int open_counter(struct fid_domain *fid, struct fi_cntr_attr *attr, struct fid_cntr **cntr,
			void *context)
{
	MAKE(cntr_open(fid, attr, cntr, context),
	     vs_fi_add_counter(*cntr, attr, domain->object.is_library));
}

static int open_shared_receiver(struct fid_domain *fid, struct fi_rx_attr *attr, struct fid_ep **ep,
				void *context)
{
	MAKE(srx_ctx(fid, attr, ep, context), vs_fi_add_endpoint(*ep, NULL, domain, VS_CALLER));
}

static int made_endpoint(const struct fid_domain *fid, const struct fi_info *info,
			 struct fid_ep **ep, int result, const void *caller)
{
	struct vs_fi_domain *domain = enter(fid);

	if (!domain)
		return result;
	if (result)
		vs_fi_emit_error(VS_FI_ENDPOINT, 0, 0, result, caller);
	else
		vs_fi_add_endpoint(*ep, info, domain, caller);
	vs_leave();
	return result;
}

static int open_endpoint(struct fid_domain *fid, struct fi_info *info, struct fid_ep **ep,
			 void *context)
{
	int result = VS_FI_CALL(real_of(fid)->endpoint(fid, info, ep, context));

	return made_endpoint(fid, info, ep, result, VS_CALLER);
}

static int open_endpoint2(struct fid_domain *fid, struct fi_info *info, struct fid_ep **ep,
			  uint64_t flags, void *context)
{
	int result = VS_FI_CALL(real_of(fid)->endpoint2(fid, info, ep, flags, context));

	return made_endpoint(fid, info, ep, result, VS_CALLER);
}

static int open_scalable(struct fid_domain *fid, struct fi_info *info, struct fid_ep **ep,
			 void *context)
{
	MAKE(scalable_ep(fid, info, ep, context), vs_fi_add_endpoint(*ep, info, domain, VS_CALLER));
}

static const struct domain_table table = { .av_open = open_av,
					   .cq_open = open_cq,
					   .endpoint = open_endpoint,
					   .scalable_ep = open_scalable,
					   .cntr_open = open_counter,
					   .srx_ctx = open_shared_receiver,
					   .endpoint2 = open_endpoint2 };
static const struct vs_fi_hooks hooks = VS_FI_HOOKS(table, srx_ctx);
static const struct vs_fi_class class = { .size = sizeof(struct vs_fi_domain),
					  .hooks[VS_OPS_TABLE] = &hooks };

/* Whether it is a variable of a library, which stays where it is and may be written. */
static bool is_variable(const void *address)
{
	struct vs_module module;
	bool is_writable = false;

	if (!vs_find_module((uintptr_t)address, &module))
		return false;
	for (unsigned i = 0; i < module.segment_count; i++) {
		const ElfW(Phdr) *segment = &module.segments[i];

		if ((uintptr_t)address - module.bias - segment->p_vaddr >= segment->p_memsz)
			continue;
		if (segment->p_type == PT_GNU_RELRO)
			return false;
		is_writable |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
	}
	return is_writable;
}

static bool hook_in_place(struct fi_ops_domain *ops)
{
	size_t size = MIN(vs_fi_table_size(ops, &hooks), sizeof(table));
	struct shared_table *shared;

	if (!is_variable(ops))
		return false;
	pthread_mutex_lock(&vs_objects_lock);
	shared = vs_handle_ensure(&shared_kind, ops, sizeof(*shared));
	if (shared && ops->endpoint != open_endpoint) {
		memcpy(&shared->real, ops, size);
		vs_fi_put_hooks(ops, size, &hooks);
	}
	pthread_mutex_unlock(&vs_objects_lock);
	return shared != NULL;
}

void vs_fi_add_domain(struct fid_domain *fid, const struct fi_info *info, const char *provider,
		      bool is_library)
{
	/* "net" is what 1.16 and 1.17 call it. Another name may have led to the same table. */
	bool is_shared = !strcasecmp(provider, "tcp") || !strcasecmp(provider, "net") ||
			 fid->ops->endpoint == open_endpoint;
	struct vs_fi_domain *domain =
		vs_fi_new_record(is_shared ? &shared_class : &class, &fid->fid, is_library);

	if (!domain)
		return;
	if (is_shared && !hook_in_place(fid->ops)) {
		vs_fi_note_partial("the table of a tcp domain cannot be written, so that domain is "
				   "not recorded");
		return;
	}
	vs_fi_describe_space(&domain->space, provider, info);
	domain->is_automatic =
		info->domain_attr && info->domain_attr->data_progress == FI_PROGRESS_AUTO;
	vs_fi_open(&domain->object);
}
