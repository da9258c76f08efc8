// What the preload says of datatypes, against what the libraries do with them.
#include "tests/interpose/recorded.hpp"

#include <algorithm>
#include <map>
#include <set>

extern "C" {
#include "tracepoints/mpi_types.h"
}

using Numbers = std::vector<long long>;

static Numbers offsets_of(const Numbers &layout)
{
	Numbers all;

	for (const long long *at = layout.data(); at < layout.data() + layout.size();) {
		long long levels = at[VS_WORD_LEVELS];
		Numbers piece;

		for (long long i = 0; i < at[VS_WORD_SIZE] * at[VS_WORD_COUNT]; i++)
			piece.push_back(at[VS_WORD_OFFSET] + i);
		for (at += VS_PIECE_WORDS; levels--; at += 2)
			for (size_t i = 0, count = piece.size(); i < count * (at[0] - 1); i++)
				piece.push_back(piece[i] + at[1]);
		all.insert(all.end(), piece.begin(), piece.end());
	}
	std::sort(all.begin(), all.end());
	return all;
}

// For each byte, the size of its element; as far as the signature is known.
static Numbers widths_of(const vs::Json &type)
{
	Numbers runs = type["signature"].nums(), all;

	for (size_t at = 0; at < runs.size(); at += VS_RUN_WORDS)
		all.insert(all.end(), runs[at + VS_WORD_SIZE] * runs[at + VS_WORD_COUNT],
			   runs[at + VS_WORD_SIZE]);
	for (size_t i = 0; !type["partial"].num() && (long long)all.size() < type["size"].num();
	     i++)
		all.push_back(all.at(i));
	return all;
}

class Types : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		if (is_bundled) {
			mpi.cc = "verbscope-mpicc -DNO_LARGE_COUNTS";
			mpi.launcher = "verbscope-mpirun";
		}
	}

	void record(const std::string &name, const std::string &arguments)
	{
		job.dir.must(mpi.cc + " " + vs::source("tests/interpose/mpi/" + name + ".c") +
			     " -o job -ldl");
		job.record(mpi.run(1, "./job " + arguments), is_bundled ? "--soft" : "");
		for (const vs::Json &type : fields_of("mpi_type"))
			types.emplace(type["type"].num(), type);
	}

	std::vector<vs::Json> fields_of(const std::string &event) const
	{
		std::vector<vs::Json> all = job.all(event);

		for (vs::Json &each : all)
			each = each["fields"];
		return all;
	}

	// "MPI_INT 8": the first element of the type that was sent with this tag, and its size.
	std::string sent_with(int tag)
	{
		for (const vs::Json &send : fields_of("mpi_send")) {
			if (send["tag"].num() != tag)
				continue;
			const vs::Json &type = types.at(send["type"].num());
			Numbers runs = type["signature"].nums();

			return (runs.empty() ? "unknown" : vs_basic_info(runs[0])->name) +
			       (" " + std::to_string(type["size"].num())) +
			       (type["layout"].nums().empty() ? ", no layout" : "");
		}
		return "none";
	}

	const bool is_bundled = GetParam() == std::string("bundled");
	vs::Mpi mpi{ is_bundled ? "mpich" : GetParam() };
	vs::Recorded job;
	std::map<long long, vs::Json> types;
};

TEST_P(Types, CoverWhatMpiPackTakes)
{
	record("random_types", "600");
	Numbers printed = job.printed();
	size_t at = 0, with_layout = 0;

	ASSERT_EQ(job.all("mpi_send").size(), 600);
	for (const vs::Json &send : fields_of("mpi_send")) {
		const vs::Json &type = types.at(send["type"].num());
		Numbers offsets, widths, layout = type["layout"].nums();

		SCOPED_TRACE("type " + std::to_string(send["type"].num()));
		for (long long size = printed.at(at++); size--; at += 2) {
			offsets.push_back(printed.at(at));
			widths.push_back(printed.at(at + 1));
		}
		ASSERT_EQ(type["size"].num(), offsets.size());
		if (type["partial"].num())
			widths.resize(widths_of(type).size());
		ASSERT_EQ(widths_of(type), widths);
		if (layout.empty())
			continue;
		with_layout++;
		std::sort(offsets.begin(), offsets.end());
		ASSERT_EQ(offsets_of(layout), offsets);
	}
	EXPECT_GE(with_layout, 590);
}

TEST_P(Types, AreFollowedThroughTheirLives)
{
	std::set<long long> repeated;
	vs::Strings sent;

	record("type_lives", "");
	for (int tag = 1; tag <= 11; tag++)
		sent.push_back(sent_with(tag));
	EXPECT_EQ(sent,
		  (vs::Strings{ "MPI_INT 8", "MPI_FLOAT 8", "MPI_INT 12", "MPI_FLOAT 12",
				"MPI_SHORT 8", "MPI_SHORT 8", "MPI_REAL8 16", "MPI_COMPLEX8 16",
				"MPI_INTEGER2 2", "MPI_DOUBLE 40000, no layout",
				"unknown 8800000, no layout" }));
	EXPECT_EQ(sent_with(14), "MPI_INT 20");
	EXPECT_EQ(job.printed(), Numbers{ 0 }) << "the program's callbacks ran";
	for (const vs::Json &send : fields_of("mpi_send")) {
		ASSERT_EQ(types.at(send["type"].num())["size"].num(), send["type_size"].num());
		if (send["tag"].num() == 12)
			repeated.insert(send["type"].num());
	}
	EXPECT_EQ(repeated.size(), 10);
	EXPECT_GT(types.size(), 1000);
	EXPECT_LT(types.size() - job.all("mpi_type_free").size(), 300);
}

#ifdef VS_CONDA_STACKS
static const auto STACKS =
	testing::Values("conda-mpich", "conda-mpich-abi", "conda-openmpi", "conda-mvapich");
#else
static const auto STACKS = testing::Values("mpich", "openmpi", "bundled");
#endif

INSTANTIATE_TEST_SUITE_P(Mpi, Types, STACKS, [](const auto &stack) {
	std::string name = stack.param;

	name.erase(std::remove(name.begin(), name.end(), '-'), name.end());
	return name;
});
