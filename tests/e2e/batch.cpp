#include "tests/e2e/batch.hpp"

#include "tests/e2e/expect.hpp"

#include <algorithm>

namespace vs
{

void Batch::add(const std::string &name, const std::string &line)
{
	script += "timeout -k 5 150 bash -c " + quote(line) + " >" + name + ".out 2>" + name +
		  ".err; echo $? >" + name + ".status\n";
}

void Batch::add_recorded(const std::string &name, const std::string &line,
			 const std::string &options)
{
	add(name, "verbscope record -o " + name + " " + options + " -- env " + line);
}

void Batch::add_pi(const std::string &stack)
{
	Mpi mpi(stack);

	if (!mpi.missing.empty())
		return;
	dir.must(mpi.cc + " -g " + source("tests/e2e/jobs/pi.c") + " -o pi-" + stack);

	std::string line = mpi.soft_roce + " " + mpi.run(2, "./pi-" + stack);

	add(stack + ".plain", line);
	add_recorded(stack, line);
}

bool Batch::empty() const
{
	return script.empty();
}

Result Batch::result(const std::string &name)
{
	if (!booted) {
		booted = true;
		console = testing::PrintToString(dir.run_in_guest(script));
	}
	if (!dir.exists(name + ".status"))
		throw std::runtime_error("the guest never finished " + name + ": " + console);
	return { std::stoi(dir.read(name + ".status")), false, 0, dir.read(name + ".out"),
		 dir.read(name + ".err") };
}

static size_t count_inside_mpi(const std::vector<Json> &events)
{
	return std::count_if(events.begin(), events.end(), [](const Json &event) {
		return !event["mpi_call"].is_null() && !contains(event["mpi_call"].str(), "Init") &&
		       !contains(event["mpi_call"].str(), "Finalize");
	});
}

void expect_pi_traced(Batch &batch, const std::string &stack)
{
	Result plain = batch.result(stack + ".plain"), traced = batch.result(stack);

	ASSERT_EQ(plain.status, 0) << "the stack fails even untraced: " << plain;
	ASSERT_EQ(traced.status, 0) << traced;
	EXPECT_TRUE(contains(plain.out, "pi 3.141593 cells 21 3\n")) << plain;
	EXPECT_EQ(traced.out, plain.out);
	expect_healthy(batch.dir, stack, 2);

	std::vector<Json> events = batch.dir.replay(stack);

	for (int rank : { 0, 1 }) {
		SCOPED_TRACE("rank " + std::to_string(rank));
		EXPECT_EQ(named(events, "mpi_send", rank).size(), 8);
		EXPECT_EQ(named(events, "mpi_collective", rank).size(), 2);
		EXPECT_GE(count_inside_mpi(named(events, "post_send", rank)), 8);
		EXPECT_GE(count_inside_mpi(named(events, "completion", rank)), 8);
	}
}

} // namespace vs
