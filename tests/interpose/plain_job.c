/* Jobs for plain_provider.c. */
#include "tests/interpose/rig.h"

enum { STATE_BYTES = 512 };

static void use(const struct rig *rig)
{
	round_trip(rig, 1);
	MUST(!ibv_destroy_qp(rig->qp));
}

/* ASan sees only what is near a block, so QPs of each size up to that of an extended one. */
static void use_all_sizes(bool by_vendor)
{
	struct rig rig = make_rig(0);

	use(&rig);
	if (by_vendor)
		rig.cq = mockdv_create_cq(rig.context, 1);
	for (size_t size = 0; size <= sizeof(struct ibv_qp_ex) - sizeof(*rig.qp); size += 8) {
		struct ibv_qp_init_attr attr = shape(rig.cq);

		attr.cap.max_inline_data = size;
		rig.qp = connected(by_vendor ? mockdv_create_qp(rig.pd, &attr, false)
					     : ibv_create_qp(rig.pd, &attr));
		use(&rig);
	}
}

static void created(void)
{
	use_all_sizes(false);
}

static void adopted(void)
{
	use_all_sizes(true);
}

/* The library takes the provider's state for builders, even when the program itself asks. */
static void asked(void)
{
	struct rig rig = make_rig(0);
	struct ibv_qp_init_attr attr = shape(rig.cq);

	use(&rig);
	attr.cap.max_inline_data = STATE_BYTES;
	rig.qp = connected(ibv_create_qp(rig.pd, &attr));
	MUST(ibv_qp_to_qp_ex(rig.qp));
	for (size_t i = 0; i < STATE_BYTES; i++)
		MUST(((unsigned char *)(rig.qp + 1))[i] == 0xff);
	use(&rig);
}

int main(int argc, char **argv)
{
	return PLAY(argv[1], SCENE(created), SCENE(adopted), SCENE(asked));
}
