// How a verdict reads, for a C++ program without line numbers whose wrong tag hangs a barrier.
#include "tests/e2e/expect.hpp"

#include <sstream>

static const char PROGRAM[] = R"(
#include <mpi.h>

namespace solver {
template <typename Value> void exchange_with_neighbour(Value *value, int rank)
{
	if (rank == 0)
		MPI_Send(value, sizeof(*value), MPI_BYTE, 1, 7, MPI_COMM_WORLD);
	else
		MPI_Recv(value, sizeof(*value), MPI_BYTE, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
}

int main(int argc, char **argv)
{
	double value = 0;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	solver::exchange_with_neighbour(&value, rank);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
})";

TEST(VerdictText, IsNarrowDemangledAndExplainedOnRequest)
{
	vs::Scratch dir;

	dir.write("halo.cpp", PROGRAM);
	dir.must("verbscope-mpicxx halo.cpp -o halo");
	dir.record("t", "verbscope-mpirun -n 2 ./halo", "--hang-timeout 2");
	vs::expect_cause(dir, "t", "unmatched-message/tag 0,1");

	vs::Result plain = dir.run("verbscope diagnose t");
	vs::Result why = dir.run("verbscope diagnose --why t");
	vs::Result logged = dir.run("VERBSCOPE_LOG=graph verbscope diagnose t");
	std::istringstream lines(why.out);

	for (std::string line; std::getline(lines, line);)
		EXPECT_LE(line.size(), 100U) << line;
	EXPECT_TRUE(vs::contains(plain.out, "solver::exchange_with_neighbour<double>")) << plain;
	EXPECT_FALSE(vs::contains(plain.out, "_ZN")) << plain;
	EXPECT_TRUE(vs::contains(plain.out, "Follows from it:\n  rank 0 waits in MPI_Barrier"))
		<< plain;

	// The cycle is in the graph, and is no finding.
	EXPECT_EQ(why.status, plain.status);
	EXPECT_EQ(why.out.substr(0, plain.out.size()), plain.out);
	EXPECT_TRUE(vs::contains(why.out, "[deadlock/cycle]")) << why;
	EXPECT_FALSE(vs::contains(plain.out, "deadlock")) << plain;

	EXPECT_EQ(plain.err, "");
	EXPECT_EQ(logged.out, plain.out);
	EXPECT_TRUE(vs::contains(logged.err, "[graph] root: rank 0 sent to rank 1")) << logged;
	EXPECT_FALSE(vs::contains(logged.err, "[model]")) << logged;
}
