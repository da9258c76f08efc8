/* Faults in how a connection is made, kept and fed. */
#include "tests/random/faults.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

void exchange(struct link *link)
{
	struct ibv_sge sge = start_of(own, 64);

	message(link, 1, LONGEST);
	message(link, 0, LONGEST);
	if (link->end)
		post_and_flush(link, request(link, IBV_WR_RDMA_READ, &sge));
	message(link, 1, 16);
}

bool wrong_qpn(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	if (!link->end)
		attr->dest_qp_num = choose(2) ? attr->dest_qp_num << 8 : link->qp->qp_num;
	return true;
}

bool wrong_address(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	if (!link->end) {
		attr->ah_attr.dlid = __builtin_bswap16(attr->ah_attr.dlid);
		attr->ah_attr.grh.dgid.raw[15] += 100;
	}
	return true;
}

bool wrong_psn(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	if (!link->end)
		attr->rq_psn = choose(2) ? 0 : attr->sq_psn;
	return true;
}

bool wrong_mtu(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	if (!link->end)
		attr->path_mtu = choose(2) ? IBV_MTU_256 : IBV_MTU_2048;
	return true;
}

bool no_reads(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	if (!link->end)
		attr->max_dest_rd_atomic = 0;
	return true;
}

bool stay_in_init(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	return link->end;
}

bool omit_attribute(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	if (!link->end)
		*mask &= choose(2) ? ~IBV_QP_MIN_RNR_TIMER : ~IBV_QP_PATH_MTU;
	return true;
}

/* With few RNR retries, an earlier message whose receive came late would fail. */
bool maybe_impatient(const struct link *link, struct ibv_qp_attr *attr, int *mask)
{
	bool has_sent = false;

	for (const struct step *step = plan.steps; step->op != FAULT; step++)
		has_sent |= !step->edge && step->from && step->op <= WRITE_IMM;
	if (link->end && !has_sent)
		attr->rnr_retry = plan.variant % 3;
	return true;
}

/* The culprit then has nothing more to do, and waits for the others without verbs. */
static void send_to_the_absent(struct link *link)
{
	struct ibv_sge sge = start_of(own, 64);

	meet();
	if (!link->end)
		idle_for_ever();
	post_and_flush(link, request(link, choose(2) ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, &sge));
}

void destroy_early(struct link *link)
{
	if (!link->end) {
		CHECK(ibv_destroy_qp(link->qp));
		link->qp = NULL;
	}
	send_to_the_absent(link);
}

static void move_early(struct link *link, enum ibv_qp_state state)
{
	if (!link->end)
		CHECK(ibv_modify_qp(link->qp, &(struct ibv_qp_attr){ .qp_state = state },
				    IBV_QP_STATE));
	send_to_the_absent(link);
}

void reset_early(struct link *link)
{
	move_early(link, IBV_QPS_RESET);
}

void break_early(struct link *link)
{
	move_early(link, IBV_QPS_ERR);
}

static void keep_writing(struct link *link)
{
	struct ibv_sge sge = start_of(own, 64);

	for (;; usleep(2000))
		post_and_flush(link, request(link, IBV_WR_RDMA_WRITE, &sge));
}

void die_by_abort(struct link *link)
{
	if (!link->end)
		abort();
	keep_writing(link);
}

void die_by_signal(struct link *link)
{
	if (!link->end)
		raise(choose(2) ? SIGSEGV : SIGKILL);
	keep_writing(link);
}

void die_by_exit(struct link *link)
{
	if (!link->end)
		exit((int)choose(2) * 3);
	keep_writing(link);
}

void starve(struct link *link)
{
	use_up_receives(link, 0);
	message(link, 1, 64);
}

void receive_too_little(struct link *link)
{
	uint32_t bytes = 16 + choose(LONGEST / 2);

	use_up_receives(link, 0);
	if (!link->end)
		CHECK(post_receive(link, start_of(own, bytes - 1 - choose(8))));
	meet();
	message(link, 1, bytes);
}
