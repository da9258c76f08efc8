#include "tests/unit/failures.hpp"

namespace vs
{

Call Stage::send(int to, int tag, const std::string &more) const
{
	return vs::send(on[to], tag, format("site=%d ", sites) + more);
}

Call Stage::recv(int from, int tag) const
{
	return vs::recv(on[from], tag, format("site=%d", sites + 1));
}

Call Stage::collective(const std::string &function, const std::string &more) const
{
	return vs::collective(function, format("site=%d comm=%d ", sites + 2, TEAM) + more);
}

void Stage::pair() const
{
	job.connect(on[0], on[1]).connect(on[1], on[0]);
}

void Stage::await(int rank) const
{
	job.on(on[rank], "verb_wait verb=ibv_get_cq_event object=6");
}

static void ring_of_receives(const Stage &s)
{
	for (int rank = 0; rank < 3; rank++)
		s.job.block(s.on[rank], s.recv((rank + 1) % 3, 0));
}

static void wrong_tag(const Stage &s)
{
	s.job.call(s.on[0], s.send(1, 7)).block(s.on[1], s.recv(0, 8));
	s.done(s.on[0]);
}

static void sender_leaves(const Stage &s)
{
	s.job.block(s.on[0], s.recv(1, 0)).finalize(s.on[1]);
}

static void wrong_root(const Stage &s)
{
	for (int rank = 0; rank < 3; rank++)
		s.job.block(s.on[rank], s.collective("MPI_Bcast", rank == 2 ? "root=1" : "root=0"));
	s.job.leave(s.on[0]);
	s.done(s.on[0]);
}

static void wrong_operation(const Stage &s)
{
	for (int rank = 0; rank < 3; rank++)
		s.job.block(s.on[rank], s.collective(rank ? "MPI_Barrier" : "MPI_Allreduce"));
}

static void wildcard_takes_named_message(const Stage &s)
{
	Call any = vs::recv(ANY, 0, format("site=%d", s.sites + 3));

	any.result = format("source=%d tag=0", s.on[1]);
	s.job.call(s.on[1], s.send(0, 0)).call(s.on[2], s.send(0, 0));
	s.job.call(s.on[0], any).block(s.on[0], s.recv(1, 0));
	s.done(s.on[1]);
	s.done(s.on[2]);
}

static void crash(const Stage &s)
{
	s.job.block(s.on[0], s.recv(1, 0)).ends(s.on[1], "status=11");
}

static void endless_loop(const Stage &s)
{
	s.job.block(s.on[0], s.recv(1, 0));
}

static void wrong_qp_number(const Stage &s)
{
	s.job.connect(s.on[0], s.on[1], "dest_qp_num=0x999").connect(s.on[1], s.on[0]);
	s.job.post(s.on[0], "flags=2");
	s.await(0);
	s.await(1);
}

static void deregistered_target(const Stage &s)
{
	s.pair();
	s.job.on(s.on[1], "destroy verb=ibv_dereg_mr object=4");
	s.job.post(s.on[0],
		   format("opcode=IBV_WR_RDMA_WRITE remote_addr=0x1000 rkey=%d", 0x100 + s.on[1]));
	s.job.fail(s.on[0], "REM_ACCESS_ERR");
	s.await(0);
	s.await(1);
}

static void no_receive(const Stage &s)
{
	s.pair();
	s.job.post(s.on[0]).complete(s.on[1], "opcode=IBV_WC_RECV wr_id=99 byte_len=2000");
	s.job.post(s.on[0], "flags=2");
	s.await(0);
	s.await(1);
}

static void destroyed_peer(const Stage &s)
{
	s.pair();
	s.job.on(s.on[1], "destroy verb=ibv_destroy_qp object=5").post(s.on[0], "flags=2");
	s.job.fail(s.on[0], "RETRY_EXC_ERR");
	s.await(0);
	s.done(s.on[1]);
}

static void overrun(const Stage &s)
{
	s.pair();
	s.job.post(s.on[0], "flags=2");
	s.job.on(s.on[0], "async_event context=1 type=IBV_EVENT_CQ_ERR object=2");
	s.await(0);
	s.done(s.on[1]);
}

const std::vector<Failure> &failures()
{
	static const std::vector<Failure> all = {
		{ "deadlock/cycle", 3, { 0, 1, 2 }, ring_of_receives },
		{ "unmatched-message/tag", 2, { 0, 1 }, wrong_tag },
		{ "unmatched-message/absent", 2, { 0, 1 }, sender_leaves },
		{ "collective-mismatch/root", 3, { 2 }, wrong_root },
		{ "collective-mismatch/operation", 3, { 0 }, wrong_operation },
		{ "wildcard-race", 3, { 0 }, wildcard_takes_named_message },
		{ "rank-died/signal", 2, { 1 }, crash },
		{ "rank-stalled/running", 2, { 1 }, endless_loop },
		{ "qp-misconnected/qpn", 2, { 0 }, wrong_qp_number },
		{ "remote-access/deregistered", 2, { 1 }, deregistered_target },
		{ "receiver-not-ready/rq", 2, { 1 }, no_receive },
		{ "peer-qp-gone/destroyed", 2, { 1 }, destroyed_peer },
		{ "cq-overrun", 2, { 0 }, overrun },
	};

	return all;
}

} // namespace vs
