// The reading of CQs and send rings, which the tests fill with the structs of mlx5dv.h.
#include <gtest/gtest.h>
#include <infiniband/mlx5dv.h>
#include <numeric>
#include <sys/mman.h>

extern "C" {
#include "interpose/mlx5/cq_ring.h"
#include "interpose/mlx5/send_ring.h"
}

namespace
{

constexpr uint32_t QPN = 0xabc123;
using Indexes = std::vector<unsigned>;

Indexes range(unsigned first, unsigned count)
{
	Indexes all(count);

	std::iota(all.begin(), all.end(), first);
	return all;
}

struct Pages {
	explicit Pages(size_t bytes)
	    : size(bytes), start(static_cast<uint8_t *>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
							     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))
	{
	}
	Pages(const Pages &) = delete;
	Pages &operator=(const Pages &) = delete;
	~Pages()
	{
		munmap(start, size);
	}

	size_t size;
	uint8_t *start;
};

class Cq
{
      public:
	// libmlx5 leaves the owner bits of a new ring clear, and UCX sets them.
	Cq(uint32_t count, uint32_t size, bool is_ordered = true, uint8_t owner = 1)
	    : memory(size_t{ count } * size)
	{
		EXPECT_TRUE(vs_cq_ring_init(&ring, reinterpret_cast<uintptr_t>(memory.start), count,
					    size, is_ordered));
		for (uint32_t i = 0; i < count; i++)
			at(i)->op_own = MLX5_CQE_INVALID << 4 | owner;
	}
	Cq(const Cq &) = delete;
	Cq &operator=(const Cq &) = delete;
	~Cq()
	{
		vs_cq_ring_clear(&ring);
	}

	mlx5_cqe64 *at(uint32_t position) const
	{
		return reinterpret_cast<mlx5_cqe64 *>(memory.start +
						      size_t{ position % ring.entries + 1 } *
							      ring.entry_size) -
		       1;
	}

	// Its WQE's index is its own position.
	mlx5_cqe64 *add(uint8_t type = MLX5_CQE_REQ)
	{
		mlx5_cqe64 *cqe = at(produced);

		cqe->timestamp = ~0ULL;
		cqe->sop_drop_qpn = htobe32(MLX5_OPCODE_SEND << 24 | QPN);
		cqe->wqe_counter = htobe16(static_cast<uint16_t>(produced));
		cqe->op_own = static_cast<uint8_t>(type << 4 | (produced++ / ring.entries & 1));
		return cqe;
	}

	Cq &add_many(unsigned count)
	{
		while (count--)
			add();
		return *this;
	}

	void add_error()
	{
		auto *error = reinterpret_cast<mlx5_err_cqe *>(add(MLX5_CQE_REQ_ERR));

		error->syndrome = MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR;
		error->vendor_err_synd = 0x81;
	}

	Indexes scan(bool is_readable = true)
	{
		Indexes indexes;

		found.clear();
		EXPECT_EQ(vs_cq_ring_scan(
				  &ring,
				  [](const vs_cqe *cqe, void *all) {
					  static_cast<std::vector<vs_cqe> *>(all)->push_back(*cqe);
				  },
				  &found),
			  is_readable);
		for (const vs_cqe &cqe : found)
			indexes.push_back(cqe.index);
		return indexes;
	}

	Pages memory;
	vs_cq_ring ring{};
	uint32_t produced = 0;
	std::vector<vs_cqe> found;
};

TEST(CqRing, GivesEachEntryOnceInOrderOverManyTurns)
{
	for (uint32_t size : { 64U, 128U }) {
		for (uint8_t owner = 0; owner < 2; owner++) {
			Cq cq(256, size, true, owner);

			for (unsigned count :
			     { 0U, 1U, 100U, 154U, 1U, 0U, 255U, 200U, 255U, 57U }) {
				const Indexes expected = range(cq.produced, count);

				EXPECT_EQ(cq.add_many(count).scan(), expected);
			}
			EXPECT_EQ(cq.ring.gaps, 0);
		}
	}
}

TEST(CqRing, AfterAnyNumberOfUnseenTurnsGivesTheLatestAndAdmitsTheGap)
{
	for (unsigned seen : { 0U, 5U, 16U, 21U }) {
		for (unsigned count = 16; count < 70; count++) {
			Cq cq(16, 64);

			cq.add_many(seen).scan();
			const uint32_t gaps = cq.ring.gaps;

			EXPECT_EQ(cq.add_many(count).scan(), range(seen + count - 16, 16));
			EXPECT_EQ(cq.add_many(3).scan(), range(seen + count, 3));
			EXPECT_EQ(cq.ring.gaps, gaps + 1);
		}
	}
}

TEST(CqRing, OnlyAnErrorHasSyndromes)
{
	Cq cq(8, 128);

	// The first half of a wide entry is payload, whatever it looks like.
	memset(cq.memory.start, MLX5_CQE_REQ_ERR << 4, 64);
	cq.add();
	cq.add_error();
	ASSERT_EQ(cq.scan(), range(0, 2));
	EXPECT_EQ(cq.found[0].syndrome, 0);
	EXPECT_EQ(cq.found[0].wqe_opcode, MLX5_OPCODE_SEND);
	EXPECT_EQ(cq.found[1].type, MLX5_CQE_REQ_ERR);
	EXPECT_EQ(cq.found[1].qpn, QPN);
	EXPECT_EQ(cq.found[1].syndrome, 0x15);
	EXPECT_EQ(cq.found[1].vendor_err, 0x81);
}

TEST(CqRing, AZeroedRingIsEmpty)
{
	Cq cq(64, 64);

	memset(cq.memory.start, 0, cq.memory.size);
	EXPECT_EQ(cq.scan(), Indexes{});
}

TEST(CqRing, FindsAnErrorBehindAZippedBlockOnce)
{
	Cq cq(16, 64, false);
	mlx5_cqe64 *title;

	cq.add_many(18).scan();
	title = cq.add();
	title->op_own |= 3 << 2;
	title->byte_cnt = htobe32(6);
	// An array of small entries follows. The block's other slots keep the last turn's entries.
	memset(cq.at(cq.produced), 0x0c, sizeof(*title));
	cq.produced += 5;
	cq.add_error();
	const uint32_t gaps = cq.ring.gaps;

	ASSERT_EQ(cq.scan(), Indexes{ 24 });
	EXPECT_EQ(cq.found[0].syndrome, 0x15);
	EXPECT_NE(cq.ring.gaps, gaps);
	EXPECT_EQ(cq.scan(), Indexes{});
}

TEST(CqRing, ACollapsedOneShowsItsLatestEntry)
{
	Cq cq(1, 64, false);

	EXPECT_EQ(cq.add_many(4).scan(), Indexes{ 3 });
	EXPECT_EQ(cq.add_many(2).scan(), Indexes{ 5 });
}

TEST(CqRing, ARingThatCannotBeReadIsNoFault)
{
	for (bool is_ordered : { true, false }) {
		Cq cq(128, 64, is_ordered);

		cq.add_many(100);
		ASSERT_EQ(mprotect(cq.memory.start, cq.memory.size, PROT_NONE), 0);
		EXPECT_EQ(cq.scan(false), Indexes{});
		ASSERT_EQ(munmap(cq.memory.start, cq.memory.size), 0);
		EXPECT_EQ(cq.scan(false), Indexes{});
	}
}

TEST(CqRing, RefusesShapesThatNoCqHas)
{
	vs_cq_ring ring;

	EXPECT_FALSE(vs_cq_ring_init(&ring, 4096, 0, 64, true));
	EXPECT_FALSE(vs_cq_ring_init(&ring, 4096, 48, 64, true));
	EXPECT_FALSE(vs_cq_ring_init(&ring, 4096, 64, 32, true));
	EXPECT_FALSE(vs_cq_ring_init(&ring, 4096, 1U << 31, 64, false));
	EXPECT_FALSE(vs_cq_ring_scan(&ring, nullptr, nullptr));
}

class SendRing : public testing::Test
{
      protected:
	static constexpr uint32_t BLOCKS = 256;

	template <typename Segment> Segment *segment(uint16_t index, size_t place)
	{
		return reinterpret_cast<Segment *>(
			memory.start + (size_t{ index } * 64 + place * 16) % memory.size);
	}

	uint16_t post(uint8_t opcode, uint8_t segments, bool is_signaled = false)
	{
		const uint16_t index = ring.doorbell;

		mlx5dv_set_ctrl_seg(segment<mlx5_wqe_ctrl_seg>(index, 0), index, opcode, 0, QPN,
				    is_signaled ? MLX5_WQE_CTRL_CQ_UPDATE : 0, segments, 0, 0);
		ring.doorbell = static_cast<uint16_t>(index + (segments + 3) / 4);
		return index;
	}

	uint16_t post_inline(uint32_t bytes, bool is_signaled = false)
	{
		const uint16_t index = post(
			MLX5_OPCODE_SEND, static_cast<uint8_t>(1 + (bytes + 19) / 16), is_signaled);

		*segment<__be32>(index, 1) = htobe32(bytes | MLX5_INLINE_SEG);
		return index;
	}

	void put_sge(uint16_t index, size_t place, uint32_t length)
	{
		mlx5dv_set_data_seg(segment<mlx5_wqe_data_seg>(index, place), length, 0x77, 0x5000);
	}

	Pages memory{ size_t{ BLOCKS } * 64 };
	vs_send_ring ring{ reinterpret_cast<uintptr_t>(memory.start), BLOCKS, QPN, IBV_QPT_RC, 0 };
	vs_ev_mlx5_wqe wqe{};
};

TEST_F(SendRing, ReadsAWriteThatRunsOverTheEndOfRingAndIndex)
{
	ring.doorbell = 0xffff;
	const uint16_t index = post(MLX5_OPCODE_RDMA_WRITE, 6, true);

	*segment<mlx5_wqe_raddr_seg>(index, 1) = { htobe64(0x123456789a), htobe32(0x99), 0 };
	for (size_t place = 2; place < 6; place++)
		put_sge(index, place, 100);
	ASSERT_TRUE(vs_read_wqe(&ring, index, &wqe));
	EXPECT_EQ(wqe.opcode, IBV_WR_RDMA_WRITE);
	EXPECT_EQ(wqe.flags, IBV_SEND_SIGNALED);
	EXPECT_EQ(wqe.bytes, 400);
	EXPECT_EQ(wqe.remote_addr, 0x123456789a);
	EXPECT_EQ(wqe.rkey, 0x99);
	EXPECT_EQ(wqe.addr, 0x5000);
	EXPECT_EQ(wqe.length, 100);
	EXPECT_EQ(wqe.lkey, 0x77);
}

TEST_F(SendRing, DoesNotTouchInlineData)
{
	const size_t page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
	Pages two(2 * page);
	auto *control = reinterpret_cast<mlx5_wqe_ctrl_seg *>(two.start + page - 20);

	// The data begins where the readable memory ends.
	mlx5dv_set_ctrl_seg(control, 0, MLX5_OPCODE_SEND, 0, QPN, 0, 8, 0, 0);
	*reinterpret_cast<__be32 *>(control + 1) = htobe32(100 | MLX5_INLINE_SEG);
	ASSERT_EQ(mprotect(two.start + page, page, PROT_NONE), 0);
	ring.start = reinterpret_cast<uintptr_t>(control);
	ring.doorbell = 2;
	ASSERT_TRUE(vs_find_open_wqe(&ring, 0, false, &wqe));
	EXPECT_EQ(wqe.bytes, 100);
	EXPECT_EQ(wqe.flags, IBV_SEND_INLINE);
}

TEST_F(SendRing, AnSgeMayFollowAnInlineHeaderOrOperands)
{
	const uint16_t send = post(MLX5_OPCODE_SEND, 4),
		       atomic = post(MLX5_OPCODE_ATOMIC_MASKED_CS, 5);

	*segment<__be32>(send, 1) = htobe32(13 | MLX5_INLINE_SEG);
	put_sge(send, 3, 1000);
	ASSERT_TRUE(vs_read_wqe(&ring, send, &wqe));
	EXPECT_EQ(wqe.bytes, 1013);
	EXPECT_EQ(wqe.length, 1000);
	EXPECT_EQ(wqe.flags, 0);

	memset(segment<uint8_t>(atomic, 2), 0x11, 32);
	put_sge(atomic, 4, 8);
	ASSERT_TRUE(vs_read_wqe(&ring, atomic, &wqe));
	EXPECT_EQ(wqe.opcode, IBV_WR_ATOMIC_CMP_AND_SWP);
	EXPECT_EQ(wqe.bytes, 8);
}

TEST_F(SendRing, TheOpenRequestIsTheLastBeforeACqeIsDue)
{
	const uint16_t done = post_inline(200, true);

	EXPECT_FALSE(vs_find_open_wqe(&ring, done, true, &wqe));
	post(MLX5_OPCODE_NOP, 1, true);
	EXPECT_FALSE(vs_find_open_wqe(&ring, done, true, &wqe));
	post_inline(70);
	const uint16_t last = post_inline(8);

	ASSERT_TRUE(vs_find_open_wqe(&ring, done, true, &wqe));
	EXPECT_EQ(wqe.index, last);
	EXPECT_FALSE(wqe.awaited);
	post(MLX5_OPCODE_NOP, 1, true);
	post_inline(9);
	ASSERT_TRUE(vs_find_open_wqe(&ring, done, true, &wqe));
	EXPECT_EQ(wqe.index, last);
	EXPECT_TRUE(wqe.awaited);
	EXPECT_EQ(wqe.flags, IBV_SEND_INLINE);
}

TEST_F(SendRing, WhatIsNotPostedOrOverwrittenOrUnmappedIsNotThere)
{
	const uint16_t first = post_inline(8);

	EXPECT_FALSE(vs_read_wqe(&ring, ring.doorbell, &wqe));
	ring.qpn++;
	EXPECT_FALSE(vs_read_wqe(&ring, first, &wqe));
	ring.qpn--;
	for (uint32_t i = 1; i < BLOCKS; i++)
		post_inline(8);
	EXPECT_TRUE(vs_read_wqe(&ring, first, &wqe));
	const uint16_t latest = post_inline(8);

	EXPECT_FALSE(vs_read_wqe(&ring, first, &wqe));
	ASSERT_EQ(munmap(memory.start, memory.size), 0);
	EXPECT_FALSE(vs_read_wqe(&ring, latest, &wqe));
}

} // namespace
