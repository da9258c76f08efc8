#include "transport/softdev/faults.h"

#include "transport/softdev/qp.h"

#include <sys/resource.h>

#define VS_EACH(fault) \
	for (struct vs_fault *fault = vs_fabric->faults; \
	     fault < vs_fabric->faults + vs_fabric->fault_count; fault++)

static struct history {
	bool struck[VS_MAX_FAULTS];
	uint32_t frames[VS_MAX_NODES][2]; /* requests and responses, by the peer's rank */
} history;

static bool names(int wanted, int rank)
{
	return wanted == VS_ANY_RANK || wanted == rank;
}

static bool is_on_path(const struct vs_fault *fault, int rank)
{
	return (names(fault->rank, vs_nic.rank) && names(fault->other, rank)) ||
	       (names(fault->rank, rank) && names(fault->other, vs_nic.rank));
}

static uint64_t start_of(const struct vs_fault *fault)
{
	uint64_t base = fault->after ? fault->triggered : vs_fabric->opened;

	return base ? base + fault->at : VS_NEVER;
}

static uint64_t end_of(const struct vs_fault *fault)
{
	uint64_t start = start_of(fault);

	return fault->lasts && start != VS_NEVER ? start + fault->lasts : VS_NEVER;
}

static bool is_active(const struct vs_fault *fault, uint64_t now)
{
	return now >= start_of(fault) && now < end_of(fault);
}

static bool affects(const struct vs_fault *fault, enum vs_fault_kind kind, int rank)
{
	return fault->kind == kind && is_on_path(fault, rank) && is_active(fault, vs_now());
}

bool vs_fault_severs(int rank)
{
	VS_EACH(fault)
		if (affects(fault, VS_PORT_DOWN, rank) || affects(fault, VS_CUT, rank))
			return true;
	return false;
}

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t value)
{
	value += 0x9e3779b97f4a7c15;
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

/* Whether the Nth frame on a path is lost depends on the seed and the two ranks alone. */
bool vs_fault_drops(int rank, bool is_response)
{
	uint64_t frame = history.frames[(unsigned)rank % VS_MAX_NODES][is_response]++;
	uint64_t path = (uint64_t)vs_nic.rank << 32 | (uint32_t)rank;

	VS_EACH(fault) {
		uint64_t draw = mix(mix(mix(fault->seed) ^ path) ^ (frame * 2 + is_response));

		if (affects(fault, VS_DROP, rank) &&
		    (double)(draw >> 11) * 0x1p-53 * 100 < fault->percent)
			return true;
	}
	return false;
}

uint64_t vs_fault_delay(int rank)
{
	uint64_t delay = 0;

	VS_EACH(fault)
		if (affects(fault, VS_DELAY, rank))
			delay += fault->delay;
	return delay;
}

static void set_port(bool down)
{
	struct vs_context *context;

	if (down == vs_nic.port_down)
		return;
	vs_nic.port_down = down;
	DL_FOREACH(vs_nic.contexts, context)
		vs_raise(&context->verbs.context, down ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE,
			 NULL);
}

/* Returns whether there was a QP to fail. */
static bool fail_qps(const struct vs_fault *fault)
{
	struct vs_qp *qp;
	bool struck = false;

	DL_FOREACH(vs_nic.qps, qp) {
		if (qp->attr.qp_state != IBV_QPS_RTS || (fault->qp && fault->qp != qp->ordinal))
			continue;
		vs_stop_responding(qp);
		vs_break_qp(qp, IBV_EVENT_QP_FATAL);
		struck = true;
	}
	return struck;
}

/* It reads the clock under the lock: a time from before that could undo a later change. */
void vs_run_faults(void)
{
	uint64_t now = vs_now();
	bool down = false;

	VS_EACH(fault) {
		bool *struck = &history.struck[fault - vs_fabric->faults];
		bool strikes = names(fault->rank, vs_nic.rank) && is_active(fault, now);

		if (now < end_of(fault))
			vs_set_alarm(now < start_of(fault) ? start_of(fault) : end_of(fault));
		down |= strikes && fault->kind == VS_PORT_DOWN;
		if (strikes && fault->kind == VS_QP_FAIL && !*struck)
			*struck = fail_qps(fault);
	}
	set_port(down);
}

static void trigger(struct vs_fault *fault)
{
	fault->triggered = vs_now();
	for (uint32_t slot = 0; slot < vs_fabric->slots; slot++) {
		vs_fabric->nodes[slot].nudged = true;
		vs_ring(&vs_fabric->nodes[slot]);
	}
}

void vs_fault_sees_post(struct vs_qp *qp, uint32_t to)
{
	vs_node_id owner = vs_qp_owner(to);
	int rank = owner ? vs_node_of(owner)->rank : VS_ANY_RANK;

	VS_EACH(fault) {
		bool counts = fault->other == VS_ANY_RANK ? names(fault->rank, vs_nic.rank)
							  : is_on_path(fault, rank);

		if (fault->after && counts && (!fault->qp || fault->qp == qp->ordinal) &&
		    fault->posts++ == fault->after)
			trigger(fault);
	}
	vs_run_faults();
}

/* The process's own limit is lowered too, so that the program and a trace see the reason. */
static void lower_memlock(uint64_t bytes)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && bytes < limit.rlim_cur)
		setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, limit.rlim_max });
}

void vs_start_faults(void)
{
	vs_nic.limits = (struct vs_limits){ VS_LIMITS(VS_LIMIT_DEFAULT) };
	if (vs_nic.forks)
		history = (struct history){ 0 };
	VS_EACH(fault) {
		vs_nic.faulty |= fault->kind != VS_LIMIT;
		if (fault->kind != VS_LIMIT || !names(fault->rank, vs_nic.rank))
			continue;
#define LOWER(name, most, least) vs_nic.limits.name = MIN(vs_nic.limits.name, fault->limits.name);
		VS_LIMITS(LOWER)
	}
	lower_memlock(vs_nic.limits.memlock);
	if (vs_nic.faulty)
		vs_run_faults();
}
