// Whether two calls' data overlap, against a list of every byte.
#include "tests/harness/harness.hpp"

#include <algorithm>
#include <random>
#include <set>

extern "C" {
#include "replay/layers/mpi/datatype.h"
}

using Words = std::vector<int64_t>;

struct Type {
	Type(const Words &layout, int64_t extent)
	{
		vs_ev_mpi_type event{};

		event.layout = layout.data();
		event.layout_len = (uint16_t)layout.size();
		type.size = 1;
		type.extent = extent;
		vs_read_layout(&type, &event);
	}
	Type(const Type &) = delete;
	Type &operator=(const Type &) = delete;
	~Type()
	{
		free(type.pieces.at);
	}

	vs_data at(int64_t address, int64_t count = 1)
	{
		return { &type, (uint64_t)address, count };
	}

	vs_datatype type{};
};

static bool overlap(vs_data a, vs_data b)
{
	int64_t at;

	return vs_data_overlap(&a, &b, &at);
}

static std::set<int64_t> repeated(const std::set<int64_t> &bytes, int64_t count, int64_t stride)
{
	std::set<int64_t> all;

	for (int64_t i = 0; i < count; i++)
		for (int64_t byte : bytes)
			all.insert(byte + i * stride);
	return all;
}

struct Drawn {
	Words layout;
	int64_t extent, address, count;
	std::set<int64_t> bytes;
};

static Drawn draw(std::mt19937 &random)
{
	auto between = [&](int low, int high) {
		return low + (int64_t)(random() % (high - low + 1));
	};
	Drawn drawn{ {}, between(-40, 120), between(-30, 30), between(1, 3), {} };

	for (int64_t pieces = between(1, 3); pieces--;) {
		int64_t length = between(1, 3), offset = between(-40, 40), levels = between(0, 3);
		std::set<int64_t> bytes = repeated({ drawn.address + offset }, length, 1);

		drawn.layout.insert(drawn.layout.end(),
				    { VS_BASIC_CHAR, 1, length, offset, levels });
		while (levels--) {
			int64_t count = between(1, 3), stride = between(-6, 12) * between(1, 6);

			drawn.layout.insert(drawn.layout.end(), { count, stride });
			bytes = repeated(bytes, count, stride);
		}
		drawn.bytes.merge(repeated(bytes, drawn.count, drawn.extent));
	}
	return drawn;
}

TEST(Overlap, AgreesWithAListOfEveryByte)
{
	std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
	int shared = 0, interleaved = 0;

	for (int i = 0; i < 10000; i++) {
		Drawn a = draw(random), b = draw(random);
		Type one(a.layout, a.extent), other(b.layout, b.extent);
		vs_data of_a = one.at(a.address, a.count), of_b = other.at(b.address, b.count);
		bool expected = std::any_of(a.bytes.begin(), a.bytes.end(),
					    [&](int64_t byte) { return b.bytes.count(byte); });
		vs_bounds bounds;
		int64_t at;

		ASSERT_TRUE(vs_data_bounds(&of_a, &bounds));
		ASSERT_EQ(bounds.from, *a.bytes.begin()) << i;
		ASSERT_EQ(bounds.to, *a.bytes.rbegin() + 1) << i;
		ASSERT_EQ(vs_data_overlap(&of_a, &of_b, &at), expected) << i;
		ASSERT_TRUE(!expected || (a.bytes.count(at) && b.bytes.count(at))) << i;
		shared += expected;
		interleaved += !expected && bounds.from < *b.bytes.rbegin() &&
			       *b.bytes.begin() < bounds.to;
	}
	EXPECT_GT(shared, 1000);
	EXPECT_GT(interleaved, 1000);
}

TEST(Overlap, IsExactForTheFacesOfAHugeArray)
{
	const int64_t side = 100000, row = 8 * side, plane = row * side;
	Type x_face({ VS_BASIC_DOUBLE, 8, 1, 0, 2, side - 2, row, side - 2, plane }, 0);
	Type y_face({ VS_BASIC_DOUBLE, 8, side - 2, 0, 1, side - 2, plane }, 0);
	Type far_cell({ VS_BASIC_DOUBLE, 8, 1, 0, 0 }, 8);

	EXPECT_FALSE(overlap(x_face.at(plane + row), x_face.at(plane + row + 8)));
	EXPECT_FALSE(overlap(x_face.at(plane + row), y_face.at(plane + 8)));
	EXPECT_TRUE(overlap(x_face.at(plane + row + 8), y_face.at(plane + (side - 2) * row + 8)));
	EXPECT_TRUE(overlap(x_face.at(0), far_cell.at((side - 3) * (plane + row))));
}

TEST(Overlap, IsNotClaimedWithoutALayoutOrWithAbsurdNumbers)
{
	Type unknown({}, 8), cell({ VS_BASIC_DOUBLE, 8, 1, 0, 0 }, 8);

	unknown.type.bounds = { 0, 8 };
	EXPECT_FALSE(overlap(unknown.at(0), cell.at(0)));
	EXPECT_FALSE(overlap(cell.at(0, INT64_MAX), cell.at(0)));
	EXPECT_FALSE(overlap(cell.at(INT64_MAX), cell.at(INT64_MAX)));
}
