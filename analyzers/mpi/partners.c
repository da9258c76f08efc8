#include "analyzers/mpi/partners.h"

#define LONGEST_LIST 64
/* No operation has this tag. */
#define ALL_TAGS (UINT64_C(1) << 32)

struct ends {
	uintptr_t sender, receiver; /* 0 for any, or one that is not known */
};

static struct ends ends_of(const struct vs_op *op)
{
	uintptr_t own = (uintptr_t)op->at.process,
		  peer = op->peer == VS_ANY ? 0 : (uintptr_t)vs_peer_of(op);

	return op->kind == VS_SEND ? (struct ends){ own, peer } : (struct ends){ peer, own };
}

static void add(struct vs_partners *partners, const struct vs_op *op, struct ends ends,
		uint64_t tag)
{
	vs_partner_list *list;

	if (!ends.sender && !ends.receiver)
		return;
	list = vs_map_ensure(&partners->lists,
			     VS_KEY(op->kind == VS_SEND, ends.sender, ends.receiver, tag),
			     sizeof(*list));
	if (list->len < LONGEST_LIST)
		VS_PUSH(*list, (struct vs_partner){ op, partners->count });
}

void vs_add_partner(struct vs_partners *partners, const struct vs_op *op)
{
	struct ends both = ends_of(op), each[] = { { both.sender, 0 }, { 0, both.receiver }, both };

	for (size_t i = 0; i < (both.sender && both.receiver ? 3U : 2U); i++) {
		add(partners, op, each[i], ALL_TAGS);
		add(partners, op, each[i], (uint32_t)op->tag);
	}
	partners->count++;
}

static void free_list(void *list)
{
	free(((vs_partner_list *)list)->at);
	free(list);
}

void vs_partners_clear(struct vs_partners *partners)
{
	vs_map_clear(&partners->lists, free_list);
}

/* Both are in order, and so is the result, which has each once. */
static void merge(vs_partner_list *into, const vs_partner_list *more)
{
	vs_partner_list merged = { 0 };

	for (size_t i = 0, k = 0; i < into->len || k < more->len;) {
		size_t one = i < into->len ? into->at[i].number : SIZE_MAX,
		       other = k < more->len ? more->at[k].number : SIZE_MAX;

		VS_PUSH(merged, one < other ? into->at[i] : more->at[k]);
		i += one <= other;
		k += other <= one;
	}
	free(into->at);
	*into = merged;
}

vs_partner_list vs_partners_of(const struct vs_partners *partners, const struct vs_op *op)
{
	struct ends both = ends_of(op), each[] = { { both.sender, 0 }, { 0, both.receiver }, both };
	const uint64_t tags[] = { ALL_TAGS, (uint32_t)op->tag, (uint32_t)VS_ANY };
	vs_partner_list found = { 0 };

	for (size_t i = 0; i < VS_COUNT(each); i++) {
		for (size_t k = 0; k < VS_COUNT(tags); k++) {
			const vs_partner_list *list = vs_map_get(
				&partners->lists, VS_KEY(op->kind != VS_SEND, each[i].sender,
							 each[i].receiver, tags[k]));

			if (list)
				merge(&found, list);
			/* One that is not full has all that the lists by tag have. */
			if (!k && (!list || list->len < LONGEST_LIST))
				break;
		}
	}
	return found;
}
