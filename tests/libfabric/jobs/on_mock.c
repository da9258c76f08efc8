/*
 * on_mock PROVIDER [WAY]: three messages to itself, from memory that cannot be read. WAY is how it
 * reaches fi_fabric, or "no-format". It prints whether its tables are the provider's own.
 */
#include "tests/libfabric/mock.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int oldest_fabric(void *attr, struct fid_fabric **fabric, void *context);
__asm__(".symver oldest_fabric, fi_fabric@FABRIC_1.0");

static int open_as_of_old(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	return oldest_fabric(NULL, fabric, context);
}

static __typeof__(&fi_fabric) find(const char *way)
{
	void *library = dlopen("libfabric.so.1", RTLD_NOW);

	if (!strcmp(way, "dlsym"))
		return dlsym(library, "fi_fabric");
	if (!strcmp(way, "dlvsym"))
		return dlvsym(library, "fi_fabric", "FABRIC_1.1");
	return strcmp(way, "oldest") ? fi_fabric : open_as_of_old;
}

int main(int argc, char **argv)
{
	const char *way = argc > 2 ? argv[2] : "";
	struct mock_rig rig =
		mock_open(find(way), argv[1],
			  strcmp(way, "no-format") ? FI_CQ_FORMAT_TAGGED : FI_CQ_FORMAT_UNSPEC);
	void *payload = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct fi_cq_tagged_entry entries[2];
	Dl_info holder;

	for (uint64_t tag = 1; tag <= 3; tag++) {
		while (fi_tsend(rig.ep, payload, 8, NULL, rig.self, tag, entries) == -FI_EAGAIN)
			INSIST(errno == MOCK_ANSWER);
		INSIST(!fi_trecv(rig.ep, payload, 8, NULL, rig.self, tag, 0, entries + 1));
		INSIST(fi_cq_read(rig.cq, entries, 2) == 2 && entries[1].tag == tag);
	}
	INSIST(fi_inject(rig.ep, payload, MOCK_ANSWER + 1, rig.self) == -FI_EINVAL);
	INSIST(((struct mock_tagged *)rig.ep->tagged)->later() == MOCK_ANSWER &&
	       !rig.ep->tagged->inject);
	puts(dladdr(rig.cq->ops, &holder) ? "untouched" : "copied");
	INSIST(!fi_close(&rig.ep->fid) && !fi_close(&rig.av->fid) && !fi_close(&rig.cq->fid));
	INSIST(!fi_close(&rig.domain->fid) && !fi_close(&rig.fabric->fid));
	return 0;
}
