#include "tests/libfabric/mock.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEPTH = 64 };

struct cq {
	struct fid_cq fid;
	size_t entry_size;
	struct fi_cq_tagged_entry entries[DEPTH];
	unsigned written, read;
};

struct ep {
	struct fid_ep fid;
	struct fid_domain *domain;
	struct cq *cq;
	long refusals;
};

static bool is_tcp;
static struct fi_ops_domain domain_ops;

static long setting(const char *name, long usual)
{
	return getenv(name) ? strtol(getenv(name), NULL, 10) : usual;
}

uint32_t fi_version(void)
{
	return FI_VERSION((uint32_t)setting("MOCK_MAJOR", 1), 17);
}

const char *fi_strerror(int errnum)
{
	return strerror(errnum);
}

static int close_plainly(struct fid *fid)
{
	free(fid);
	return 0;
}

/* As the first version had it: shorter than today's, and here with nothing readable behind it. */
static struct fi_ops *oldest_ops(void)
{
	size_t page = (size_t)getpagesize(), size = offsetof(struct fi_ops, tostr);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(pages + page - size, &(struct fi_ops){ .size = size, .close = close_plainly }, size);
	INSIST(!mprotect(pages, page, PROT_READ) && !mprotect(pages + page, page, PROT_NONE));
	return (struct fi_ops *)(pages + page - size);
}

static void *make(size_t size, size_t fclass)
{
	struct fid *fid = calloc(1, size);

	*fid = (struct fid){ .fclass = fclass, .ops = oldest_ops() };
	return fid;
}

static ssize_t read_from(struct fid_cq *fid, void *buf, size_t count, fi_addr_t *sources)
{
	struct cq *cq = (struct cq *)fid;
	size_t taken = 0;

	for (; taken < count && cq->read != cq->written; taken++)
		memcpy((char *)buf + taken * cq->entry_size, &cq->entries[cq->read++ % DEPTH],
		       cq->entry_size);
	return taken ? (ssize_t)taken : -FI_EAGAIN;
}

static ssize_t read_cq(struct fid_cq *fid, void *buf, size_t count)
{
	return fi_cq_readfrom(fid, buf, count, NULL);
}

/* Left to choose a format, it takes the largest and does not say so. */
static int open_cq(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **made,
		   void *context)
{
	static const struct fi_ops_cq ops = { sizeof(ops), .read = read_cq, .readfrom = read_from };
	struct cq *cq = make(sizeof(*cq), FI_CLASS_CQ);

	cq->fid.ops = (struct fi_ops_cq *)&ops;
	cq->entry_size = attr->format == FI_CQ_FORMAT_CONTEXT ? sizeof(struct fi_cq_entry)
							      : sizeof(*cq->entries);
	*made = &cq->fid;
	return 0;
}

static int insert(struct fid_av *av, const void *names, size_t count, fi_addr_t *addresses,
		  uint64_t flags, void *context)
{
	*addresses = (uintptr_t)av;
	return 1;
}

static int open_av(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **av,
		   void *context)
{
	static const struct fi_ops_av ops = { sizeof(ops), .insert = insert };

	*av = make(sizeof(**av), FI_CLASS_AV);
	(*av)->ops = (struct fi_ops_av *)&ops;
	return 0;
}

static void add_entry(struct fid_ep *fid, struct fi_cq_tagged_entry entry)
{
	struct cq *cq = ((struct ep *)fid)->cq;

	cq->entries[cq->written++ % DEPTH] = entry;
}

static ssize_t receive(struct fid_ep *fid, void *buf, size_t len, void *desc, fi_addr_t source,
		       uint64_t tag, uint64_t ignore, void *context)
{
	add_entry(fid,
		  (struct fi_cq_tagged_entry){ context, FI_TAGGED | FI_RECV, len, .tag = tag });
	return 0;
}

static ssize_t send_message(struct fid_ep *fid, const struct fi_msg_tagged *msg, uint64_t flags)
{
	add_entry(fid, (struct fi_cq_tagged_entry){ msg->context, .flags = FI_TAGGED | FI_SEND });
	return 0;
}

static int later(void)
{
	return MOCK_ANSWER;
}

static const struct mock_tagged enabled;

static ssize_t send(struct fid_ep *fid, const void *buf, size_t len, void *desc, fi_addr_t to,
		    uint64_t tag, void *context)
{
	struct ep *ep = (struct ep *)fid;

	errno = MOCK_ANSWER;
	if (ep->refusals-- > 0)
		return -FI_EAGAIN;
	if (getenv("MOCK_SWAPS"))
		fid->tagged = (struct fi_ops_tagged *)&enabled;
	return fi_tsendmsg(
		fid, &(struct fi_msg_tagged){ .addr = to, .tag = tag, .context = context }, 0);
}

static const struct mock_tagged enabled = {
	{ sizeof(enabled), .recv = receive, .send = send, .sendmsg = send_message }, later
};
static const struct fi_ops_tagged made = { .size = sizeof(made) },
				  bound = { .size = sizeof(bound) };

static ssize_t inject(struct fid_ep *fid, const void *buf, size_t len, fi_addr_t to)
{
	return len > MOCK_ANSWER ? -FI_EINVAL : 0;
}

static int bind_ep(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct ep *ep = (struct ep *)fid;

	if (other->fclass != FI_CLASS_CQ)
		return 0;
	INSIST(ep->fid.tagged == &made);
	ep->fid.tagged = (struct fi_ops_tagged *)&bound;
	ep->cq = (struct cq *)other;
	return 0;
}

static int enable(struct fid *fid, int command, void *arg)
{
	struct ep *ep = (struct ep *)fid;

	INSIST(ep->fid.tagged == &bound && (!is_tcp || ep->domain->ops == &domain_ops));
	ep->fid.tagged = (struct fi_ops_tagged *)&enabled;
	ep->fid.msg->inject = inject;
	return 0;
}

static int close_ep(struct fid *fid)
{
	free(((struct fid_ep *)fid)->msg);
	return close_plainly(fid);
}

static int get_name(struct fid *fid, void *name, size_t *length)
{
	*length = sizeof(uint64_t);
	memcpy(name, &(uint64_t){ (uintptr_t)fid }, *length);
	return 0;
}

/* The size of its cm table is left unset. */
static int open_ep(struct fid_domain *domain, struct fi_info *info, struct fid_ep **fid,
		   void *context)
{
	static struct fi_ops ops = { sizeof(ops), .close = close_ep, .bind = bind_ep,
				     .control = enable };
	static struct fi_ops_cm cm = { .getname = get_name };
	struct ep *ep = calloc(1, sizeof(*ep));

	ep->fid = (struct fid_ep){ .fid = { .fclass = FI_CLASS_EP, .ops = &ops },
				   .cm = &cm,
				   .msg = calloc(1, sizeof(struct fi_ops_msg)),
				   .tagged = (struct fi_ops_tagged *)&made };
	ep->fid.msg->size = sizeof(struct fi_ops_msg);
	ep->domain = domain;
	ep->refusals = setting("MOCK_REFUSALS", 0);
	*fid = &ep->fid;
	return 0;
}

static struct fi_ops_domain domain_ops = { sizeof(domain_ops), .av_open = open_av,
					   .cq_open = open_cq, .endpoint = open_ep };

/* Like rxm, it builds on a fabric of its own. That shares its tables. */
static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
		       void *context)
{
	static bool is_inner;

	if (!is_inner) {
		is_inner = true;
		mock_open(fi_fabric, is_tcp ? "tcp" : "inner", FI_CQ_FORMAT_TAGGED);
		is_inner = false;
	}
	*domain = make(sizeof(**domain), FI_CLASS_DOMAIN);
	(*domain)->ops = &domain_ops;
	return 0;
}

int mock_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	static struct fi_ops_fabric ops = { sizeof(ops), .domain = open_domain };

	is_tcp = !strcmp(attr->prov_name, "tcp");
	*fabric = make(sizeof(**fabric), FI_CLASS_FABRIC);
	(*fabric)->ops = &ops;
	return 0;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	return mock_fabric(attr, fabric, context);
}

/* Its struct had no provider's name here, so a hook that read one would go wrong. */
int mock_oldest_fabric(void *attr, struct fid_fabric **fabric, void *context)
{
	INSIST(!attr);
	return fi_fabric(&(struct fi_fabric_attr){ .prov_name = "oldest" }, fabric, context);
}
__asm__(".symver mock_oldest_fabric, fi_fabric@FABRIC_1.0");
