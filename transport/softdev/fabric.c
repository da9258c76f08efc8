#include "transport/softdev/fabric.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_QPN 0x11

struct vs_fabric *vs_fabric;

static int refuse(int error, const char *why)
{
	static atomic_flag said = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&said))
		fprintf(stderr, "verbscope: no software device: %s\n", why);
	return -error;
}

int vs_attach_fabric(void)
{
	static const char ended[] = "the run that " VS_ENV_FABRIC " names has ended";
	const char *name = getenv(VS_ENV_FABRIC);
	struct vs_fabric *fabric;
	struct shmid_ds segment;
	char *rest;
	int id;

	if (vs_fabric)
		return 0;
	if (!name)
		return refuse(ENOSYS, VS_ENV_FABRIC " is not set; run under `verbscope soft`");
	id = (int)strtol(name, &rest, 10);
	if (shmctl(id, IPC_STAT, &segment))
		return errno == EACCES ? refuse(EACCES, "the fabric is another user's")
				       : refuse(ENODEV, ended);
	if (*rest != ':' || segment.shm_segsz < sizeof(*fabric))
		return refuse(ENODEV, ended);
	fabric = shmat(id, NULL, 0);
	if (fabric == MAP_FAILED)
		return refuse(errno, "cannot map the fabric; is `ulimit -v` too low?");
	if (fabric->magic != VS_FABRIC_MAGIC || fabric->token != strtoull(rest + 1, NULL, 10)) {
		shmdt(fabric);
		return refuse(ENODEV, ended);
	}
	madvise(fabric, fabric->size, MADV_DONTDUMP);
	vs_fabric = fabric;
	return 0;
}

struct vs_node *vs_take_node(void)
{
	for (uint32_t slot = 0; slot < VS_MAX_NODES; slot++) {
		struct vs_node *node = &vs_fabric->nodes[slot];
		int error = pthread_mutex_trylock(&node->life);
		uint32_t slots = vs_fabric->slots;
		vs_node_id id = (node->id | slot) + VS_MAX_NODES;

		if (error && error != EOWNERDEAD)
			continue;
		pthread_mutex_consistent(&node->life);
		node->has_qps = false;
		node->id = id < VS_MAX_NODES ? id + VS_MAX_NODES : id;
		while (slots <= slot &&
		       !atomic_compare_exchange_weak(&vs_fabric->slots, &slots, slot + 1))
			;
		return node;
	}
	refuse(EUSERS, "1024 processes are using it already");
	return NULL;
}

/* Reads the futex word, as a prober that took the lock would pass for its owner. */
bool vs_slot_is_live(const struct vs_node *node)
{
	return __atomic_load_n(&node->life.__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK;
}

bool vs_is_live(vs_node_id id)
{
	return id && vs_node_of(id)->id == id && vs_slot_is_live(vs_node_of(id));
}

void vs_count_crowd(void)
{
	uint32_t count = 0, crowd;

	vs_fabric->counted = vs_now();
	for (uint32_t slot = 0; slot < vs_fabric->slots; slot++)
		count += vs_fabric->nodes[slot].has_qps && vs_slot_is_live(&vs_fabric->nodes[slot]);
	crowd = (count + vs_fabric->cpus - 1) / vs_fabric->cpus;
	if (vs_fabric->crowd != crowd)
		vs_fabric->crowd = crowd;
}

void vs_ring(struct vs_node *node)
{
	node->bell++;
	syscall(SYS_futex, &node->bell, FUTEX_WAKE, INT_MAX);
}

void vs_await_bell(struct vs_node *node, uint32_t seen, uint64_t until)
{
	struct timespec time = { (time_t)(until / VS_SECOND), (long)(until % VS_SECOND) };
	int saved = errno;

	syscall(SYS_futex, &node->bell, FUTEX_WAIT_BITSET, seen, until == VS_NEVER ? NULL : &time,
		NULL, FUTEX_BITSET_MATCH_ANY);
	errno = saved;
}

uint32_t vs_take_qpn(vs_node_id owner)
{
	for (uint32_t tries = 0; tries < VS_QP_SLOTS; tries++) {
		uint32_t qpn = (vs_fabric->last_qpn++ + FIRST_QPN) & VS_24_BITS;
		_Atomic uint64_t *entry = &vs_fabric->qps[qpn % VS_QP_SLOTS];
		uint64_t old = *entry;

		/* The highest number is that of multicast. */
		if (qpn >= FIRST_QPN && qpn != VS_24_BITS && !vs_is_live((vs_node_id)old) &&
		    atomic_compare_exchange_strong(entry, &old, (uint64_t)qpn << 32 | owner))
			return qpn;
	}
	return 0;
}

void vs_release_qpn(uint32_t qpn)
{
	vs_fabric->qps[qpn % VS_QP_SLOTS] = 0;
}

vs_node_id vs_qp_owner(uint32_t qpn)
{
	uint64_t entry = vs_fabric->qps[qpn % VS_QP_SLOTS];

	return entry >> 32 == qpn ? (vs_node_id)entry : 0;
}
