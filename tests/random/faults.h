/* The faults that can be planted in a random job. */
#ifndef VS_TESTS_RANDOM_FAULTS_H
#define VS_TESTS_RANDOM_FAULTS_H

#include "tests/random/rank.h"

struct fault {
	const char *name; /* the kind and reason that it should get */
	/* Both ends of edge 0 call this once the job has run for a while. End 0 errs. */
	void (*act)(struct link *link);
	/* Each of these may be NULL. */
	void (*prepare)(struct plan *job);
	/* Changes what an end of edge 0 connects with. False to leave its QP as it is. */
	bool (*tamper)(const struct link *link, struct ibv_qp_attr *attr, int *mask);
	void (*print_options)(const struct plan *job);
	bool blames_both;
};

extern const struct fault faults[];
extern const int fault_count;

/* For the files of faults. */
#define CULPRIT(plan) (&(plan)->styles[(plan)->edges[0][0]])
#define VICTIM(plan) (&(plan)->styles[(plan)->edges[0][1]])
/* Each call makes another of the seed's choices, the same on both ends. */
unsigned choose(unsigned choices);
/* The sender posts one signaled message and waits for it; the other end receives it. */
void message(struct link *link, int sender, uint32_t bytes);
/* Posts, signaled or not as the seed has it, and waits until it must have completed. */
void post_and_flush(struct link *link, struct ibv_send_wr wr);
/* Leaves end `receiver` with no receive posted, and stops it from posting more by itself. */
void use_up_receives(struct link *link, int receiver);

void exchange(struct link *link);
bool wrong_qpn(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool wrong_address(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool wrong_psn(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool wrong_mtu(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool no_reads(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool stay_in_init(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool omit_attribute(const struct link *link, struct ibv_qp_attr *attr, int *mask);
bool maybe_impatient(const struct link *link, struct ibv_qp_attr *attr, int *mask);
void destroy_early(struct link *link), reset_early(struct link *link),
	break_early(struct link *link);
void die_by_abort(struct link *link), die_by_signal(struct link *link),
	die_by_exit(struct link *link);
void starve(struct link *link), receive_too_little(struct link *link);

void remote_deregistered(struct link *link), remote_out_of_range(struct link *link);
void remote_rights(struct link *link), remote_wrong_pd(struct link *link);
void remote_unknown_key(struct link *link);
void local_deregistered(struct link *link), local_out_of_range(struct link *link);
void local_rights(struct link *link), local_wrong_pd(struct link *link);
void local_unknown_key(struct link *link);
void remap(struct link *link), exceed_memlock(struct link *link), register_badly(struct link *link);

void ask_too_much(struct link *link), too_many_sges(struct link *link);
void too_much_inline(struct link *link), post_too_early(struct link *link);
void send_too_much(struct link *link), never_signal(struct link *link);
void never_poll(struct link *link), post_long_list(struct link *link);
void overfill_receives(struct link *link), overrun_cq(struct link *link);
void arm_late(struct link *link), never_arm(struct link *link), drain_partly(struct link *link);
void poll_other_cq(struct link *link), wait_for_unsignaled(struct link *link);
void reset_under_sends(struct link *link), leak_domains(struct link *link);
void free_busy_domain(struct link *link);
void keep_cq_event(struct link *link), keep_async_event(struct link *link);

#endif
