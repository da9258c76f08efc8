#include "tests/unit/verbs_job.hpp"

namespace vs
{

Verbs::Verbs(int ranks, const std::string &type, const std::string &device, Mpi mpi)
    : Job(ranks, mpi != NO_MPI)
{
	for (int rank = 0; rank < ranks; rank++) {
		if (mpi == UNDER_MPI)
			block(rank, other("MPI_Comm_free"));
		on(rank, "device_open context=1 device=hca0 ports=2 max_mr=100 max_qp_rd_atom=16 " +
				 device);
		for (int port : { 1, 2 })
			on(rank,
			   format("port context=1 port=%d lid=%d link_layer=1 active_mtu=4096 "
				  "state=IBV_PORT_ACTIVE",
				  port, rank + 1 + 100 * (port - 1)));
		for (int index : { 0, 1 })
			on(rank, format("gid context=1 port=1 index=%d gid=fd%d::%d", index, index,
					rank));
		on(rank, "cq_create cq=2 context=1 channel=6 cqe=16")
			.on(rank, "pd_alloc pd=3 context=1");
		on(rank,
		   format("mr_reg mr=4 verb=ibv_reg_mr pd=3 addr=0x1000 iova=0x1000 length=4096 "
			  "access=15 lkey=%d rkey=%d",
			  0x100 + rank, 0x100 + rank));
		on(rank,
		   format("qp_create qp=5 context=1 pd=3 qpn=%d send_cq=2 recv_cq=2 max_send_wr=8 "
			  "max_recv_wr=2 max_send_sge=1 max_recv_sge=1 type=",
			  0x10 + rank) +
			   type);
		on(rank, format("qp_modify qp=5 mask=%d state=%d port=1 pkey=0xffff qkey=7",
				IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY,
				type == "IBV_QPT_UD" ? IBV_QPS_RTS : IBV_QPS_INIT));
		receive(rank).on(rank, "cq_arm cq=2");
		if (mpi == UNDER_MPI)
			leave(rank);
	}
}

Verbs &Verbs::on(int rank, const std::string &line)
{
	event(rank, line);
	return *this;
}

Verbs &Verbs::connect(int rank, int peer, const std::string &wrong)
{
	int mask = IBV_QP_STATE | IBV_QP_DEST_QPN | IBV_QP_SQ_PSN | IBV_QP_PKEY_INDEX;

	return on(rank, format("qp_modify qp=5 mask=%d state=IBV_QPS_RTS dest_qp_num=%d dlid=%d "
			       "path_mtu=1024 pkey=0xffff max_rd_atomic=4 max_dest_rd_atomic=4 ",
			       mask, 0x10 + peer, peer + 1) +
				wrong);
}

Verbs &Verbs::pair()
{
	return connect(0, 1).connect(1, 0);
}

// A sequence cannot be overridden, so these stand only where `more` has none.
static std::string sge(int rank, int bytes, const std::string &more)
{
	return (contains(more, "sge_addr") ? "" : "sge_addr=0x1000 ") +
	       (contains(more, "sge_length") ? "" : format("sge_length=%d ", bytes)) +
	       (contains(more, "sge_lkey") ? "" : format("sge_lkey=%d ", 0x100 + rank)) + more;
}

Verbs &Verbs::post(int rank, const std::string &more)
{
	return on(rank, format("post_send qp=5 wqe=%d opcode=IBV_WR_SEND ", ++sends[rank]) +
				sge(rank, 2000, more));
}

Verbs &Verbs::receive(int rank, const std::string &more)
{
	return on(rank, format("post_recv queue=5 wr_id=99 wqe=%d ", ++receives[rank]) +
				sge(rank, 4096, more));
}

Verbs &Verbs::complete(int rank, const std::string &more)
{
	return on(rank, format("completion cq=2 qpn=%d ", 0x10 + rank) + more);
}

Verbs &Verbs::fail(int rank, const std::string &status)
{
	return complete(rank, "status=IBV_WC_" + status);
}

Verbs &Verbs::after(double seconds)
{
	pass(seconds);
	return *this;
}

Verbs &Verbs::exits(int rank, int status)
{
	on(rank, format("process_exit how=exit code=%d", status))
		.ends(rank, format("status=%d", status << 8));
	return *this;
}

Verbs &Verbs::hang(int ranks)
{
	for (int rank = 0; rank < ranks; rank++)
		on(rank, "verb_wait verb=ibv_get_cq_event object=6");
	time_out();
	return *this;
}

} // namespace vs
