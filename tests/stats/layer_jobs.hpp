// Short jobs on UCX, libfabric and NCCL, for the tests of what shows them. Each records the trace
// t.
#ifndef VS_TESTS_STATS_LAYER_JOBS_HPP
#define VS_TESTS_STATS_LAYER_JOBS_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

inline const std::string UCX_ON_TCP = "UCX_TLS=tcp,self UCX_NET_DEVICES=lo ";

inline void record_ranks(const Scratch &dir, const std::string &settings, int ranks,
			 const std::string &job, const std::string &options = "")
{
	dir.must(settings + "verbscope record -o t --lossless " + options + " -- " +
		 source("tests/cases/launch") + " " + std::to_string(ranks) + " " + job);
}

// With no MPI, each of two ranks sends the other 12 messages, of 1, 4, 16 ... bytes up to 4 MiB.
inline void record_ucp_pair(const Scratch &dir)
{
	record_ranks(dir, UCX_ON_TCP + "UCX_RNDV_THRESH=100000 ", 2, "ucp-sound sizes");
}
constexpr long long UCP_PAIR_BYTES = ((16 << 20) - 1) / 3;

// Likewise one of 8 bytes and a large one. The ranks sleep while they wait.
inline void record_libfabric_pair(const Scratch &dir)
{
	record_ranks(dir, "", 2, "fi-sound shm asleep");
}

// Three ranks call ncclAllReduce twice, on 4,096 bytes, and do what else the scenario has.
inline void record_nccl(const Scratch &dir, const std::string &scenario = "plain")
{
	record_ranks(dir, "MOCK_NCCL_NET=steps ", 3, "nccl-training " + scenario + " 2");
}

// On Debian's MPICH, two ranks send each other 25 messages, and use RMA and MPI_Allreduce.
inline void record_mpi_over_ucx(const Scratch &dir, const std::string &options = "")
{
	Mpi mpi("mpich");

	dir.must(mpi.cc + " -g " + source("tests/ucx/jobs/mixture.c") + " -o mixture");
	dir.must((options.empty() ? UCX_ON_TCP : "") + "verbscope record -o t --lossless " +
		 options + " -- " + mpi.run(2, "./mixture"));
}

} // namespace vs

#endif
