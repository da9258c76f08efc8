// The decoder of DEVX commands. The tests write them as the adapter's manual shows them, by the
// byte offset of a word and the bits in it, and not by the decoder's bit numbers.
#include <gtest/gtest.h>

extern "C" {
#include "interpose/mlx5/commands.h"
}

namespace
{

constexpr size_t QPC = 0x18, PATH = QPC + 0x18, CONTEXT = 0x10;
constexpr unsigned READ = IBV_ACCESS_REMOTE_READ, WRITE = IBV_ACCESS_REMOTE_WRITE,
		   ATOMIC = IBV_ACCESS_REMOTE_ATOMIC;

struct Message {
	explicit Message(unsigned opcode = 0) : bytes(0x150)
	{
		put(0, 16, opcode);
	}

	Message &put(size_t word, unsigned lowest_bit, uint32_t value)
	{
		for (size_t i = 0; i < 4; i++)
			bytes.at(word + i) |=
				static_cast<uint8_t>(value << lowest_bit >> (24 - 8 * i));
		return *this;
	}

	Message &put64(size_t word, uint64_t value)
	{
		return put(word, 0, static_cast<uint32_t>(value >> 32))
			.put(word + 4, 0, static_cast<uint32_t>(value));
	}

	operator vs_devx_message() const
	{
		return { bytes.data(), bytes.size() };
	}

	std::vector<uint8_t> bytes;
};

TEST(Commands, CreateQpNamesItsQueuesAndRings)
{
	Message command(0x500);

	command.put(QPC + 0x04, 0, 0xabcdef).put(QPC + 0x08, 11, 9).put(QPC + 0x7c, 0, 0x123456);
	command.put(QPC + 0x9c, 0, 0x654321).put64(QPC + 0xa0, 0x1c0).put(QPC + 0xe4, 0, 77);
	command.put(QPC + 0xac, 24, 1)
		.put(QPC + 0xac, 0, 0x42)
		.put64(0x100, 0x2000)
		.put(0x108, 0, 78);
	vs_devx_qp qp = vs_devx_qp_of(command);

	EXPECT_EQ(qp.type, IBV_QPT_RC);
	EXPECT_EQ(qp.pdn, 0xabcdef);
	EXPECT_EQ(qp.send_cqn, 0x123456);
	EXPECT_EQ(qp.recv_cqn, 0x654321);
	EXPECT_TRUE(qp.has_srq);
	EXPECT_EQ(qp.srqn, 0x42);
	EXPECT_EQ(qp.send_blocks, 512);
	EXPECT_EQ(qp.receives, 0);
	EXPECT_EQ(qp.send_ring.umem, 78);
	EXPECT_EQ(qp.send_ring.offset, 0x2000);
	EXPECT_EQ(qp.doorbells.umem, 77);
	EXPECT_EQ(qp.doorbells.offset, 0x1c0);
}

TEST(Commands, TheSendRingFollowsAQpsOwnReceives)
{
	vs_devx_qp qp = vs_devx_qp_of(
		Message(0x500).put(QPC, 16, 2).put(QPC + 0x08, 19, 5).put(QPC + 0x08, 16, 2));

	EXPECT_EQ(qp.type, IBV_QPT_UD);
	EXPECT_EQ(qp.receives, 32);
	EXPECT_EQ(qp.send_ring.offset, 32 * 64);
	qp = vs_devx_qp_of(Message(0x500).put(QPC, 16, 5).put(QPC + 0x08, 15, 1));
	EXPECT_EQ(qp.type, IBV_QPT_DRIVER);
	EXPECT_EQ(qp.send_blocks, 0);
}

TEST(Commands, InitToRtrIsWhatVerbsWouldHaveBeenGiven)
{
	Message command(0x503);
	ibv_qp_attr attr;

	command.put(QPC + 0x08, 29, IBV_MTU_2048).put(QPC + 0x14, 0, 0xfedcba);
	command.put(PATH + 0x04, 0, 0xc001).put(PATH + 0x04, 16, 3).put(PATH + 0x24, 24, 5);
	command.put(PATH + 0x24, 16, 2).put(QPC + 0x90, 21, 4).put(QPC + 0x94, 0, 0x800001);
	command.put(QPC + 0x94, 24, 13);
	EXPECT_EQ(vs_devx_transition(command, IBV_QPT_RC, 0, &attr),
		  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	EXPECT_EQ(attr.qp_state, IBV_QPS_RTR);
	EXPECT_EQ(attr.path_mtu, IBV_MTU_2048);
	EXPECT_EQ(attr.dest_qp_num, 0xfedcba);
	EXPECT_EQ(attr.rq_psn, 0x800001);
	EXPECT_EQ(attr.max_dest_rd_atomic, 16);
	EXPECT_EQ(attr.min_rnr_timer, 13);
	EXPECT_EQ(attr.ah_attr.dlid, 0xc001);
	EXPECT_EQ(attr.ah_attr.src_path_bits, 3);
	EXPECT_EQ(attr.ah_attr.sl, 5);
	EXPECT_EQ(attr.ah_attr.port_num, 2);
	EXPECT_FALSE(attr.ah_attr.is_global);
	// These have no one peer.
	EXPECT_EQ(vs_devx_transition(command, IBV_QPT_DRIVER, 0, &attr), IBV_QP_STATE);
	EXPECT_EQ(vs_devx_transition(command, IBV_QPT_UD, 0, &attr), IBV_QP_STATE);
}

TEST(Commands, RoceIsGlobalWithoutSayingSo)
{
	const uint8_t gid[16] = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 192, 0, 2, 1 };
	Message command(0x503);
	ibv_qp_attr attr;

	command.put64(PATH + 0x18, 0xffffc0000201).put(PATH + 0x08, 16, 3).put(PATH + 0x08, 0, 64);
	vs_devx_transition(command, IBV_QPT_RC, 0, &attr);
	EXPECT_TRUE(attr.ah_attr.is_global);
	EXPECT_EQ(memcmp(attr.ah_attr.grh.dgid.raw, gid, sizeof(gid)), 0);
	EXPECT_EQ(attr.ah_attr.grh.sgid_index, 3);
	EXPECT_EQ(attr.ah_attr.grh.hop_limit, 64);
	vs_devx_transition(command.put(PATH + 0x04, 0, 7), IBV_QPT_RC, 0, &attr);
	EXPECT_FALSE(attr.ah_attr.is_global);
	vs_devx_transition(command.put(PATH + 0x04, 23, 1), IBV_QPT_RC, 0, &attr);
	EXPECT_TRUE(attr.ah_attr.is_global);
}

TEST(Commands, RtrToRtsHasTheTimers)
{
	Message command(0x504);
	ibv_qp_attr attr;

	command.put(QPC + 0x70, 21, 2).put(QPC + 0x70, 16, 5).put(QPC + 0x70, 13, 6);
	command.put(QPC + 0x78, 0, 0x345678).put(PATH + 0x08, 27, 18);
	EXPECT_TRUE(vs_devx_transition(command, IBV_QPT_RC, 0, &attr) & IBV_QP_SQ_PSN);
	EXPECT_EQ(attr.qp_state, IBV_QPS_RTS);
	EXPECT_EQ(attr.max_rd_atomic, 4);
	EXPECT_EQ(attr.retry_cnt, 5);
	EXPECT_EQ(attr.rnr_retry, 6);
	EXPECT_EQ(attr.sq_psn, 0x345678);
	EXPECT_EQ(attr.timeout, 18);
}

TEST(Commands, LaterTransitionsChangeOnlyTheRightsThatTheyName)
{
	ibv_qp_attr attr;

	vs_devx_transition(Message(0x502).put(QPC + 0x90, 14, 1), IBV_QPT_RC, READ | ATOMIC, &attr);
	EXPECT_EQ(attr.qp_access_flags, WRITE);
	// It sets the read and atomic bits, and names only the first.
	EXPECT_TRUE(vs_devx_transition(Message(0x505).put(0x10, 1, 1).put(QPC + 0x90, 13, 5),
				       IBV_QPT_RC, WRITE, &attr) &
		    IBV_QP_ACCESS_FLAGS);
	EXPECT_EQ(attr.qp_access_flags, READ | WRITE);
	EXPECT_EQ(vs_devx_transition(Message(0x505), IBV_QPT_RC, WRITE, &attr), IBV_QP_STATE);
}

TEST(Commands, OtherCommandsAreNoTransitions)
{
	ibv_qp_attr attr;

	EXPECT_EQ(vs_devx_transition(Message(0x712), IBV_QPT_RC, 0, &attr), 0);
	EXPECT_EQ(vs_devx_transition({ nullptr, 272 }, IBV_QPT_RC, 0, &attr), 0);
}

// The sanitizers would see a read past the end.
TEST(Commands, AShortOneIsReadNoFurtherThanItsEnd)
{
	for (size_t size = 2; size < 0x110; size++) {
		Message command(0x503);
		ibv_qp_attr attr;

		command.put(QPC + 0x14, 0, 0x11);
		const std::vector<uint8_t> part(command.bytes.data(), command.bytes.data() + size);

		vs_devx_transition({ part.data(), size }, IBV_QPT_RC, 0, &attr);
		EXPECT_EQ(attr.dest_qp_num, size >= QPC + 0x18 ? 0x11 : 0);
	}
}

TEST(Commands, CqsSharedQueuesAndKeys)
{
	vs_devx_cq cq = vs_devx_cq_of(Message(0x400)
					      .put(CONTEXT, 21, 1)
					      .put(CONTEXT, 14, 1)
					      .put(CONTEXT + 0x0c, 24, 12)
					      .put64(0x50, 0x40)
					      .put(0x58, 0, 9));
	vs_devx_srq rmp = vs_devx_srq_of(
		Message(0x90c).put(0x58, 0, 6).put64(0x60, 0x80).put(0x70, 0, 10).put(0x78, 0, 3));
	Message command(0x200);

	EXPECT_EQ(cq.entries, 4096);
	EXPECT_EQ(cq.entry_size, 128);
	EXPECT_TRUE(cq.is_zipped && !cq.is_collapsed);
	EXPECT_EQ(cq.ring.umem, 9);
	EXPECT_EQ(cq.ring.offset, 0x40);
	EXPECT_EQ(rmp.pdn, 6);
	EXPECT_EQ(rmp.entries, 1024);
	EXPECT_EQ(rmp.doorbell.umem, 3);
	EXPECT_EQ(rmp.doorbell.offset, 0x80);
	EXPECT_EQ(vs_devx_srq_of(Message(0x717).put(0xb0, 0, 4)).entries, 16);

	command.put(CONTEXT, 11, 0xd).put(CONTEXT + 4, 0, 0x5a).put(CONTEXT + 0x0c, 0, 6);
	command.put64(CONTEXT + 0x10, 0x7f0000001000).put64(CONTEXT + 0x18, 1ULL << 33);
	vs_devx_key key = vs_devx_key_of(command, Message().put(8, 0, 0x1234));

	EXPECT_EQ(key.key, 0x12345a);
	EXPECT_EQ(key.pdn, 6);
	EXPECT_EQ(key.access, ATOMIC | WRITE | IBV_ACCESS_LOCAL_WRITE);
	EXPECT_EQ(key.start, 0x7f0000001000);
	EXPECT_EQ(key.length, 1ULL << 33);
	// Work requests may give this one another range.
	EXPECT_EQ(vs_devx_key_of(command.put(CONTEXT, 15, 1), Message()).length, 0);
}

TEST(Commands, QueryQp)
{
	std::vector<uint8_t> command(VS_QUERY_QP_BYTES, 0xff);
	ibv_qp_attr attr;

	vs_devx_write_query(command.data(), 0x010203);
	EXPECT_EQ(command,
		  (std::vector<uint8_t>{ 5, 0xb, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0 }));
	vs_devx_read_query(Message().put(QPC, 28, 4).put(QPC + 0x78, 0, 9).put(QPC + 0x94, 0, 8),
			   &attr);
	EXPECT_EQ(attr.qp_state, IBV_QPS_SQE);
	EXPECT_EQ(attr.sq_psn, 9);
	EXPECT_EQ(attr.rq_psn, 8);
	vs_devx_read_query(Message().put(QPC, 28, 9), &attr);
	EXPECT_EQ(attr.qp_state, IBV_QPS_UNKNOWN);
}

} // namespace
