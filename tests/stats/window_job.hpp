// Records jobs/windows.c on MPICH, as the trace t.
#ifndef VS_TESTS_STATS_WINDOW_JOB_HPP
#define VS_TESTS_STATS_WINDOW_JOB_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

inline Result record_windows(const Scratch &dir, bool hangs = false)
{
	Mpi mpi("mpich");

	dir.must(mpi.cc + " -g " + source("tests/stats/jobs/windows.c") + " -o windows");
	return dir.record("t", mpi.run(3, hangs ? "./windows hang" : "./windows"),
			  hangs ? "--hang-timeout 2" : "");
}

} // namespace vs

#endif
