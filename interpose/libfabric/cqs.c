#include "interpose/libfabric/cqs.h"

#include "interpose/libfabric/completions.h"

#define REAL(cq) VS_FI_REAL(&(cq)->queue, VS_OPS_TABLE, fi_ops_cq)

/* Each format is the beginning of the next. One that the provider chose has a context at least. */
static const uint8_t entry_sizes[] = {
	[FI_CQ_FORMAT_UNSPEC] = sizeof(struct fi_cq_entry),
	[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
	[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
	[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
	[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
};

static __attribute__((noinline)) void read_entries(struct vs_fi_cq *cq, const char *entries,
						   size_t count, const fi_addr_t *sources)
{
	if (!vs_enter())
		return;
	if (VS_UNLIKELY(cq->format == FI_CQ_FORMAT_UNSPEC) && count > 1) {
		vs_fi_note_partial(
			"a CQ has no known format, so the ends of its operations are not "
			"recorded");
		cq->is_unreadable = true;
		count = 1;
	}
	for (size_t i = 0; i < count; i++, entries += entry_sizes[cq->format]) {
		struct fi_cq_tagged_entry entry = { 0 };

		memcpy(&entry, entries, entry_sizes[cq->format]);
		vs_fi_complete(cq, &(struct vs_fi_completion){
					   .context = entry.op_context,
					   .flags = entry.flags,
					   .bytes = entry.len,
					   .tag = entry.tag,
					   .has_flags = cq->format >= FI_CQ_FORMAT_MSG,
					   .has_tag = cq->format == FI_CQ_FORMAT_TAGGED,
					   .source = sources ? sources[i] : FI_ADDR_NOTAVAIL });
	}
	vs_leave_messaging();
}

/* A read of no entries only drives the provider. */
VS_INLINE ssize_t was_read(struct vs_fi_cq *cq, enum vs_fi_function function, ssize_t result,
			   const void *entries, const fi_addr_t *sources, const void *caller)
{
	if (VS_LIKELY(result == -FI_EAGAIN) || !result || result == -FI_ETIMEDOUT)
		vs_count_empty_poll(&cq->queue.polls, function, caller);
	else if (result > 0 && entries)
		read_entries(cq, entries, (size_t)result, sources);
	return result;
}

static __attribute__((noinline)) ssize_t read_outermost(struct fid_cq *fid, void *buf, size_t count,
							const void *caller)
{
	struct vs_fi_cq *cq = vs_fi_record_of(&fid->fid);
	ssize_t result;

	vs_fi_is_nested = true;
	result = REAL(cq)->read(fid, buf, count);
	vs_fi_is_nested = false;
	return was_read(cq, VS_FI_CQ_READ, result, buf, NULL, caller);
}

static ssize_t read_cq(struct fid_cq *fid, void *buf, size_t count)
{
	if (VS_UNLIKELY(vs_fi_is_nested))
		return REAL((struct vs_fi_cq *)vs_fi_record_of(&fid->fid))->read(fid, buf, count);
	return read_outermost(fid, buf, count, VS_CALLER);
}

static __attribute__((noinline)) ssize_t read_outermost_from(struct fid_cq *fid, void *buf,
							     size_t count, fi_addr_t *sources,
							     const void *caller)
{
	struct vs_fi_cq *cq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_CALL(REAL(cq)->readfrom(fid, buf, count, sources));

	return was_read(cq, VS_FI_CQ_READFROM, result, buf, sources, caller);
}

/* Most providers do each read through this. */
static ssize_t read_from(struct fid_cq *fid, void *buf, size_t count, fi_addr_t *sources)
{
	if (VS_LIKELY(vs_fi_is_nested))
		return REAL((struct vs_fi_cq *)vs_fi_record_of(&fid->fid))
			->readfrom(fid, buf, count, sources);
	return read_outermost_from(fid, buf, count, sources, VS_CALLER);
}

static ssize_t sread(struct fid_cq *fid, void *buf, size_t count, const void *cond, int timeout)
{
	struct vs_fi_cq *cq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_SLEEP(&cq->queue, VS_FI_CQ_SREAD, timeout,
				     REAL(cq)->sread(fid, buf, count, cond, timeout));

	return vs_fi_is_nested ? result
			       : was_read(cq, VS_FI_CQ_SREAD, result, buf, NULL, VS_CALLER);
}

static ssize_t sread_from(struct fid_cq *fid, void *buf, size_t count, fi_addr_t *sources,
			  const void *cond, int timeout)
{
	struct vs_fi_cq *cq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_SLEEP(&cq->queue, VS_FI_CQ_SREADFROM, timeout,
				     REAL(cq)->sreadfrom(fid, buf, count, sources, cond, timeout));

	return vs_fi_is_nested ? result
			       : was_read(cq, VS_FI_CQ_SREADFROM, result, buf, sources, VS_CALLER);
}

static ssize_t read_error(struct fid_cq *fid, struct fi_cq_err_entry *entry, uint64_t flags)
{
	struct vs_fi_cq *cq = vs_fi_record_of(&fid->fid);
	ssize_t result = VS_FI_CALL(REAL(cq)->readerr(fid, entry, flags));
	struct vs_fi_probe probe;
	bool was_probe;
	int error;

	if (result <= 0 || !vs_fi_enter())
		return result;
	error = abs(entry->err) ?: FI_EOTHER;
	was_probe = vs_fi_fail(cq,
			       &(struct vs_fi_completion){
				       .context = entry->op_context,
				       .flags = entry->flags,
				       .bytes = entry->len + (error == FI_ETRUNC ? entry->olen : 0),
				       .tag = entry->tag,
				       .has_flags = true,
				       .has_tag = error == FI_ETRUNC || error == FI_EADDRNOTAVAIL,
				       .source = FI_ADDR_NOTAVAIL },
			       error, &probe, VS_CALLER);
	vs_leave_messaging();
	if (was_probe)
		vs_count_empty_probe(&cq->queue.polls, VS_FI_TRECVMSG, probe.tag, probe.mask,
				     VS_CALLER);
	return result;
}

static const struct fi_ops_cq table = { .read = read_cq,
					.readfrom = read_from,
					.readerr = read_error,
					.sread = sread,
					.sreadfrom = sread_from };
static const struct vs_fi_hooks hooks = VS_FI_HOOKS(table, strerror);
const struct vs_fi_class vs_fi_cq_class = { .size = sizeof(struct vs_fi_cq),
					    .hooks[VS_OPS_TABLE] = &hooks,
					    .closing = vs_fi_queue_closing,
					    .captured = vs_fi_queue_captured };

void vs_fi_add_cq(struct fid_cq *fid, const struct fi_cq_attr *attr, bool is_library)
{
	struct vs_fi_cq *cq = vs_fi_new_queue(&vs_fi_cq_class, &fid->fid, is_library);

	if (!cq)
		return;
	cq->format = attr && (size_t)attr->format < VS_COUNT(entry_sizes) ? attr->format
									  : FI_CQ_FORMAT_UNSPEC;
	cq->is_unreadable = false;
	vs_fi_open(&cq->queue.object);
}
