// What is expected alike of Gloo and of NCCL's IB transport, whose jobs follow jobs/rounds.h.
#ifndef VS_TESTS_NCCL_RINGS_HPP
#define VS_TESTS_NCCL_RINGS_HPP

#include "tests/e2e/expect.hpp"

namespace vs
{

// A command that starts so many ranks of `job`.
std::string ranks(int count, const std::string &job);

// On three ranks and the software device.
void expect_ring_healthy(const std::string &job, const std::string &output);
void expect_late_receiver_named(const std::string &job);
void expect_cut_named(const std::string &job);

// On two ranks, in one guest; and in two guests, whose cable then passes nothing.
void expect_healthy_and_late_on_soft_roce(const std::string &job, const std::string &output);
void expect_cut_named_on_soft_roce(const std::string &job);

} // namespace vs

#endif
