#include "interpose/libfabric/vectors.h"

#include "interpose/messaging/operations.h"

#include <stdlib.h>

#define USER_ID (1ULL << 41) /* FI_AV_USER_ID, since 1.15 */
#define REAL(vector) VS_FI_REAL(vector, VS_OPS_TABLE, fi_ops_av)

/*
 * Found by its vector and its fi_addr_t, and changed under vs_objects_lock. It outlasts a removal,
 * since an address that was inserted twice stays.
 */
struct vs_fi_entry {
	struct vs_handle handle;
	_Atomic uint32_t generation;
	_Atomic uint32_t peer; /* 0 until it is in the trace */
	uint64_t digest;
	struct vs_fi_entry *next;
};

static const void *key_of(fi_addr_t address)
{
	return (const void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static struct vs_fi_entry *find_entry(const struct vs_fi_vector *vector, fi_addr_t address)
{
	struct vs_fi_entry *entry = vs_handle_find(&vector->entries, key_of(address));

	return entry && entry->generation == vector->generation ? entry : NULL;
}

static void retire(struct vs_fi_entry *entry)
{
	if (entry->peer)
		VS_EMIT(fi_closed, .object = entry->peer);
	entry->peer = 0;
}

static struct vs_fi_entry *put_entry(struct vs_fi_vector *vector, fi_addr_t address,
				     uint64_t digest)
{
	struct vs_fi_entry *entry =
		vs_handle_ensure(&vector->entries, key_of(address), sizeof(*entry));

	if (!entry)
		return NULL;
	if (entry->generation != vector->generation) {
		entry->peer = 0;
		entry->next = vector->entries;
		vector->entries = entry;
	} else if (entry->digest != digest) {
		retire(entry);
	}
	entry->digest = digest;
	entry->generation = vector->generation;
	return entry;
}

static void announce(struct vs_fi_entry *entry, uint32_t endpoint, const char *name, uint32_t site)
{
	uint32_t peer;

	if (!entry || entry->peer)
		return;
	peer = vs_new_object_number();
	VS_EMIT(fi_peer, .peer = peer, .endpoint = endpoint, .address = entry->digest, .name = name,
		.site = site);
	entry->peer = peer;
}

/* The high bits of an address may choose a receive context of the endpoint that the rest names. */
static __attribute__((noinline)) uint32_t first_use(struct vs_fi_vector *vector, fi_addr_t address,
						    uint32_t endpoint)
{
	int bits = vector->context_bits;
	const struct vs_fi_entry *base = find_entry(vector, address << bits >> bits);
	struct vs_fi_entry *entry;

	if (!base)
		return 0;
	pthread_mutex_lock(&vs_objects_lock);
	entry = put_entry(vector, address,
			  vs_fi_context_digest(base->digest, bits ? address >> (64 - bits) : 0));
	announce(entry, endpoint, "", 0);
	pthread_mutex_unlock(&vs_objects_lock);
	return entry ? entry->peer : 0;
}

uint32_t vs_fi_peer_at(struct vs_fi_vector *vector, fi_addr_t address, uint32_t endpoint)
{
	const struct vs_fi_entry *entry;
	uint32_t peer;

	if (!vector || address == FI_ADDR_UNSPEC)
		return 0;
	entry = find_entry(vector, address);
	peer = entry ? entry->peer : 0;
	return VS_LIKELY(peer) ? peer : first_use(vector, address, endpoint);
}

/* An MPI library inserts every rank, so its entries come into the trace only when they are used. */
static void add_entry(struct vs_fi_vector *vector, fi_addr_t address, const void *name,
		      size_t length, uint32_t site)
{
	const struct vs_fi_address_space *space = &vector->domain->space;
	uint64_t digest = vs_fi_digest(space, name, length);
	struct vs_fi_entry *entry;
	char text[FI_NAME_MAX];

	pthread_mutex_lock(&vs_objects_lock);
	entry = put_entry(vector, address, digest);
	if (!vector->object.is_library) {
		vs_fi_address_text(space, name, length, text);
		announce(entry, 0, text, site);
	}
	pthread_mutex_unlock(&vs_objects_lock);
}

/* `names` is NULL where only the provider can say what was inserted. */
static void add_entries(struct vs_fi_vector *vector, const char *names, size_t count,
			const fi_addr_t *addresses, uint32_t site)
{
	struct fid_av *fid = (struct fid_av *)vector->object.handle.address;

	for (size_t i = 0; i < count; i++) {
		size_t length = names ? vs_fi_address_length(&vector->domain->space, names) : 0;
		struct vs_fi_address found = { .length = sizeof(found.bytes) };

		names = length ? names + length : NULL;
		if (addresses[i] == FI_ADDR_NOTAVAIL)
			continue;
		if (names)
			add_entry(vector, addresses[i], names - length, length, site);
		else if (!VS_FI_CALL(REAL(vector)->lookup(fid, addresses[i], found.bytes,
							  &found.length)) &&
			 found.length <= sizeof(found.bytes))
			add_entry(vector, addresses[i], found.bytes, found.length, site);
		else
			add_entry(vector, addresses[i], "", 0, site);
	}
}

struct insertion {
	struct vs_fi_vector *vector;
	size_t count;
	fi_addr_t *addresses; /* for the real call */
	fi_addr_t *own;
};

/* A program that counts on a table's numbering need not ask for the addresses. Then we do. */
static struct insertion begin_insertion(struct fid_av *fid, size_t count, fi_addr_t *addresses,
					uint64_t flags)
{
	struct insertion insertion = { vs_fi_record_of(&fid->fid), count, addresses, NULL };

	if (flags & USER_ID)
		insertion.vector->renames_sources = true;
	if (addresses || flags & USER_ID || insertion.vector->is_asynchronous || !vs_fi_enter())
		return insertion;
	insertion.addresses = insertion.own = reallocarray(NULL, count ?: 1, sizeof(*addresses));
	for (size_t i = 0; insertion.own && i < count; i++)
		insertion.own[i] = FI_ADDR_NOTAVAIL;
	vs_leave();
	return insertion;
}

static int end_insertion(const struct insertion *insertion, const void *names, int result,
			 const void *caller)
{
	struct vs_fi_vector *vector = insertion->vector;

	if (!vs_fi_enter()) {
		free(insertion->own);
		return result;
	}
	if (result > 0 && insertion->addresses && !vector->is_asynchronous)
		add_entries(vector, names, insertion->count, insertion->addresses,
			    vector->object.is_library ? 0 : vs_short_stack(caller));
	free(insertion->own);
	vs_leave();
	return result;
}

/* Versions differ in whether an array of text holds the strings, or pointers to them. */
static int insert(struct fid_av *fid, const void *names, size_t count, fi_addr_t *addresses,
		  uint64_t flags, void *context)
{
	struct insertion insertion = begin_insertion(fid, count, addresses, flags);
	bool is_text = insertion.vector->domain->space.form == VS_TEXT_ADDRESSES;
	int result = VS_FI_CALL(
		REAL(insertion.vector)
			->insert(fid, names, count, insertion.addresses, flags, context));

	return end_insertion(&insertion, is_text ? NULL : names, result, VS_CALLER);
}

static int insert_service(struct fid_av *fid, const char *node, const char *service,
			  fi_addr_t *address, uint64_t flags, void *context)
{
	struct insertion insertion = begin_insertion(fid, 1, address, flags);
	const struct fi_ops_av *real = REAL(insertion.vector);
	int result = VS_FI_CALL(
		real->insertsvc(fid, node, service, insertion.addresses, flags, context));

	return end_insertion(&insertion, NULL, result, VS_CALLER);
}

static int insert_range(struct fid_av *fid, const char *node, size_t nodes, const char *service,
			size_t services, fi_addr_t *addresses, uint64_t flags, void *context)
{
	struct insertion insertion = begin_insertion(fid, nodes * services, addresses, flags);
	const struct fi_ops_av *real = REAL(insertion.vector);
	int result = VS_FI_CALL(real->insertsym(fid, node, nodes, service, services,
						insertion.addresses, flags, context));

	return end_insertion(&insertion, NULL, result, VS_CALLER);
}

static void closing(struct vs_fi_object *object, const void *caller)
{
	pthread_mutex_lock(&vs_objects_lock);
	for (struct vs_fi_entry *entry = ((struct vs_fi_vector *)object)->entries; entry;
	     entry = entry->next)
		retire(entry);
	pthread_mutex_unlock(&vs_objects_lock);
}

static const struct fi_ops_av table = { .insert = insert,
					.insertsvc = insert_service,
					.insertsym = insert_range };
static const struct vs_fi_hooks hooks = VS_FI_HOOKS(table, straddr);
const struct vs_fi_class vs_fi_vector_class = { .size = sizeof(struct vs_fi_vector),
						.hooks[VS_OPS_TABLE] = &hooks,
						.closing = closing };

void vs_fi_add_vector(struct fid_av *fid, const struct fi_av_attr *attr,
		      struct vs_fi_domain *domain)
{
	struct vs_fi_vector *vector =
		vs_fi_new_record(&vs_fi_vector_class, &fid->fid, domain->object.is_library);

	if (!vector)
		return;
	vector->domain = domain;
	vector->generation++;
	vector->entries = NULL;
	vector->context_bits =
		attr && attr->rx_ctx_bits > 0 && attr->rx_ctx_bits < 64 ? attr->rx_ctx_bits : 0;
	vector->is_asynchronous = attr && attr->flags & FI_COMPLETION;
	vector->renames_sources = attr && attr->flags & USER_ID;
	vs_fi_open(&vector->object);
}
