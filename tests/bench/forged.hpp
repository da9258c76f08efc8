// A forged trace is the same each time, and of any size.
#ifndef VS_TESTS_BENCH_FORGED_HPP
#define VS_TESTS_BENCH_FORGED_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

// Writes the trace `t`. `arguments` are forged-job's: RANKS HOSTS EVENTS ENDING [gaps].
inline void forge(const Scratch &dir, const std::string &arguments)
{
	dir.must("verbscope record -o real -- true");
	dir.must("forged-job \"$(find real -name metadata | head -n 1)\" t " + arguments, 300);
}

} // namespace vs

#endif
