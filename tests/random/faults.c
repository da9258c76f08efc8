/* The table of faults, and what each needs of the job that it is planted in. */
#include "tests/random/faults.h"

#include <stdio.h>

unsigned choose(unsigned choices)
{
	static unsigned used = 1;
	unsigned choice = plan.variant / used % choices;

	used *= choices;
	return choice;
}

void message(struct link *link, int sender, uint32_t bytes)
{
	struct ibv_sge sge = start_of(own, bytes);
	struct ibv_send_wr wr = request(link, IBV_WR_SEND, &sge);

	if (link->end != sender) {
		await_message(link);
		return;
	}
	CHECK(post(link, &wr));
	await_sends(link);
}

void post_and_flush(struct link *link, struct ibv_send_wr wr)
{
	if (style.period > 1)
		wr.send_flags &= ~(unsigned)IBV_SEND_SIGNALED;
	CHECK(post(link, &wr));
	flush(link);
}

void use_up_receives(struct link *link, int receiver)
{
	int posted = plan.styles[plan.edges[0][receiver]].window;

	if (link->end == receiver)
		style.window = -1;
	while (posted--)
		message(link, !receiver, 16);
	meet();
}

/* The bystanders would take the receives that the fault is about. */
static void hold_bystanders(struct plan *job)
{
	int at = 0;

	while (job->steps[at].op != FAULT)
		at++;
	if (at + 1 < job->step_count)
		job->steps[at + 1].op = RENEW;
}

static void own_queue(struct plan *job)
{
	CULPRIT(job)->has_srq = false;
}

static void shared_queue(struct plan *job)
{
	CULPRIT(job)->has_srq = true;
	CULPRIT(job)->window += !CULPRIT(job)->window;
	hold_bystanders(job);
}

static void leave_edge_alone(struct plan *job, int end)
{
	for (struct step *step = job->steps; step->op != FAULT; step++)
		if (!step->edge && step->from == end)
			step->op = RENEW;
}

/* It sends nothing itself, as that would be a fault of its own. */
static void only_listens(struct plan *job)
{
	leave_edge_alone(job, 0);
}

static void unused_edge(struct plan *job)
{
	leave_edge_alone(job, 0);
	leave_edge_alone(job, 1);
}

static void sleeper(struct plan *job)
{
	CULPRIT(job)->waiting = job->variant & 1 << 19 ? SLEEPS : SLEEPS_IN_POLL;
	hold_bystanders(job);
}

static void two_cqs(struct plan *job)
{
	CULPRIT(job)->has_one_cq = false;
	hold_bystanders(job);
}

static void plain_posts(struct plan *job)
{
	CULPRIT(job)->uses_builders = false;
}

/* The fault comes first, so that the device can be told when to fail. */
static void quiet_start(struct plan *job)
{
	for (int i = job->step_count - 1; i >= 0; i--)
		job->steps[i].op = i ? job->steps[i].op == FAULT ? SEND : job->steps[i].op : FAULT;
	hold_bystanders(job);
}

static void port_down(const struct plan *job)
{
	printf("--fault port-down:rank=%d,after=1", job->edges[0][0]);
}

static void cut(const struct plan *job)
{
	printf("--fault cut:between=%d-%d", job->edges[0][0], job->edges[0][1]);
}

static void few_domains(const struct plan *job)
{
	printf("--fault limit:max_pd=300");
}

const struct fault faults[] = {
	{ "qp-misconnected/qpn", exchange, .tamper = wrong_qpn },
	{ "qp-misconnected/address", exchange, .tamper = wrong_address },
	{ "qp-misconnected/psn", exchange, .tamper = wrong_psn },
	{ "qp-misconnected/mtu", exchange, .tamper = wrong_mtu, .blames_both = true },
	{ "qp-misconnected/read-depth", exchange, .tamper = no_reads },
	{ "peer-not-ready", exchange, only_listens, .tamper = stay_in_init },
	{ "peer-qp-gone/destroyed", .act = destroy_early },
	{ "peer-qp-gone/reset", .act = reset_early },
	{ "peer-qp-gone/error", .act = break_early },
	{ "rank-died/abort", .act = die_by_abort },
	{ "rank-died/signal", .act = die_by_signal },
	{ "rank-died/exit", .act = die_by_exit },
	{ "receiver-not-ready/rq", starve, own_queue, .tamper = maybe_impatient },
	{ "receiver-not-ready/srq", starve, .prepare = shared_queue },
	{ "recv-buffer-too-small", receive_too_little, .prepare = hold_bystanders },
	{ "remote-access/deregistered", .act = remote_deregistered },
	{ "remote-access/out-of-range", .act = remote_out_of_range },
	{ "remote-access/rights", .act = remote_rights },
	{ "remote-access/wrong-pd", .act = remote_wrong_pd },
	{ "remote-access/unknown-key", .act = remote_unknown_key },
	{ "local-access/deregistered", local_deregistered, .prepare = hold_bystanders },
	{ "local-access/out-of-range", local_out_of_range, .prepare = hold_bystanders },
	{ "local-access/rights", local_rights, .prepare = hold_bystanders },
	{ "local-access/wrong-pd", local_wrong_pd, .prepare = hold_bystanders },
	{ "local-access/unknown-key", local_unknown_key, .prepare = hold_bystanders },
	{ "stale-registration/unmapped", .act = remap },
	{ "registration-failed/memlock", .act = exceed_memlock },
	{ "registration-failed/invalid", .act = register_badly },
	{ "setup-rejected/capacity", .act = ask_too_much },
	{ "setup-rejected/attributes", exchange, .tamper = omit_attribute },
	{ "post-rejected/sge-count", .act = too_many_sges },
	{ "post-rejected/inline-size", .act = too_much_inline },
	{ "post-rejected/qp-state", post_too_early, unused_edge, .tamper = stay_in_init },
	{ "post-rejected/message-size", send_too_much, .prepare = plain_posts },
	{ "send-queue-full/unsignaled", .act = never_signal },
	{ "send-queue-full/unpolled", never_poll, .prepare = unused_edge },
	{ "send-queue-full/too-small", .act = post_long_list },
	{ "recv-queue-full/rq", overfill_receives, .prepare = own_queue },
	{ "recv-queue-full/srq", overfill_receives, .prepare = shared_queue },
	{ "cq-overrun", overrun_cq, .prepare = hold_bystanders },
	{ "missed-completion/arm-race", arm_late, .prepare = sleeper },
	{ "missed-completion/not-armed", never_arm, .prepare = sleeper },
	{ "missed-completion/partial-drain", drain_partly, .prepare = sleeper },
	{ "missed-completion/wrong-cq", poll_other_cq, .prepare = two_cqs },
	{ "missed-completion/unsignaled", wait_for_unsignaled, .prepare = two_cqs },
	{ "missed-completion/discarded", reset_under_sends, .prepare = two_cqs },
	{ "setup-rejected/exhausted", leak_domains, .print_options = few_domains },
	{ "teardown-refused", .act = free_busy_domain },
	{ "unacked-event/cq", keep_cq_event, .prepare = sleeper },
	{ "unacked-event/async", keep_async_event, .prepare = shared_queue },
	{ "port-down", exchange, quiet_start, .print_options = port_down },
	{ "fabric", exchange, .print_options = cut, .blames_both = true },
};
const int fault_count = sizeof(faults) / sizeof(*faults);
