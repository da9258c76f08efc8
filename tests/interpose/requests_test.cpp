// Many MPI requests at once: what waits on them record, in short traces too, and from many threads.
#include "tests/interpose/recorded.hpp"

#include <map>
#include <set>
#include <sstream>

using vs::Json;

// An event as babeltrace2 prints it, with the ids of operations that `replay` would translate.
struct Raw {
	std::string line;

	long long num(const std::string &field) const
	{
		return std::stoll(
			line.substr(line.find(" " + field + " = ") + field.size() + 4, 20));
	}

	std::vector<long long> nums(const std::string &field) const
	{
		std::vector<long long> all((size_t)num("_" + field + "_length"));
		size_t at = line.find(" " + field + " = ");

		for (long long &each : all) {
			at = line.find("] = ", at) + 4;
			each = std::stoll(line.substr(at, 20));
		}
		return all;
	}
};

class Requests : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
	}

	void build(const std::string &name)
	{
		job.dir.must(mpi.cc + " -g -O2 -pthread " +
			     vs::source("tests/interpose/mpi/" + name + ".c") + " -o " + name);
	}

	void record(int ranks, const std::string &program, const std::string &options)
	{
		job.dir.must("rm -rf t");
		job.result = job.dir.record("t", mpi.run(ranks, program), "--lossless " + options);
	}

	std::vector<Raw> raw(const std::string &events) const
	{
		std::istringstream text(
			job.dir.must("babeltrace2 t | grep -E ' verbscope:(" + events + "): '")
				.out);
		std::vector<Raw> all;

		for (std::string line; std::getline(text, line);)
			all.push_back({ line });
		return all;
	}

	std::set<long long> distinct(const std::string &events, const std::string &field) const
	{
		std::set<long long> values;

		for (const Raw &event : raw(events))
			values.insert(event.num(field));
		return values;
	}

	long long bytes_of(const std::string &program)
	{
		record(1, program, "");
		EXPECT_EQ(job.result.status, 0) << job.result;
		EXPECT_EQ(job.dir.diagnose("t")["outcome"].str(), "healthy");
		return std::stoll(job.dir.must("find t -type f -exec cat {} + | wc -c").out);
	}

	// The verdict on a job of long_waits.c that ends with a hundred receives open.
	Json expect_all_named(const std::string &arguments, const std::string &options)
	{
		record(2, "./long_waits " + arguments, options);
		Json verdict = job.dir.diagnose("t");

		EXPECT_TRUE(vs::contains(verdict.dump(), "among 100 operations")) << verdict;
		return verdict;
	}

	static void expect_deadlock(const Json &verdict)
	{
		ASSERT_EQ(verdict["findings"].size(), 1) << verdict;
		EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "deadlock") << verdict;
	}

	vs::Mpi mpi{ GetParam() };
	vs::Recorded job;
};

// Four times the requests would take sixteen times the room if each call named them all.
TEST_P(Requests, ATraceGrowsInStepWithTheArray)
{
	build("long_waits");
	for (std::string way :
	     { "Waitany @ left", "Waitany @ reposted", "Waitany @ closed", "Waitsome @ reposted",
	       "Testany @ reposted", "Testsome @ left", "Testall @ reposted" }) {
		auto with = [&](const char *count) {
			return "./long_waits " + std::string(way).replace(way.find('@'), 1, count);
		};

		EXPECT_LT(bytes_of(with("9000")), 5 * bytes_of(with("2250"))) << way;
	}
}

TEST_P(Requests, EachWaitIsOfJustWhatIsActive)
{
	std::map<long long, std::set<long long>> lists;
	std::map<long long, long long> tags;
	std::vector<long long> told;

	build("changing_arrays");
	record(1, "./changing_arrays 1", "");
	ASSERT_EQ(job.result.status, 0) << job.result;
	for (const Raw &event : raw("mpi_recv_1|mpi_wait")) {
		long long sum = 0;

		if (vs::contains(event.line, "mpi_recv")) {
			tags[event.num("op_id")] = event.num("tag");
			continue;
		}
		if (!event.num("list"))
			continue;
		std::set<long long> &list = lists[event.num("list")];

		for (long long op : event.nums("dropped"))
			ASSERT_EQ(list.erase(op), 1) << event.line;
		if (!event.num("kept"))
			list.clear();
		ASSERT_EQ(list.size(), event.num("kept")) << event.line;
		for (long long op : event.nums("ops"))
			ASSERT_TRUE(list.insert(op).second) << event.line;
		if (event.num("unknown"))
			continue;
		for (long long op : list)
			sum += tags.at(op);
		told.insert(told.end(), { (long long)list.size(), sum });
	}
	EXPECT_GT(told.size(), 1000);
	EXPECT_EQ(told, job.printed());
}

TEST_P(Requests, AHangNamesAllThatIsLeft)
{
	build("long_waits");
	for (std::string call : { "Waitany", "Testsome" })
		expect_deadlock(
			expect_all_named(call + " 9000 reposted hangs", "--hang-timeout 2"));
}

TEST_P(Requests, AHangNamesAllAfterTheirPostsHaveLeftTheTrace)
{
	build("long_waits");
	for (std::string call : { "Waitany", "Testall" }) {
		Json verdict = expect_all_named(call + " 9000 reposted hangs",
						"--hang-timeout 2 --ring 256K");

		expect_deadlock(verdict);
		EXPECT_GT(verdict["coverage"]["events_before_ring"].num(), 20000);
	}
}

TEST_P(Requests, AKilledRankNamesAllThatIsLeft)
{
	build("long_waits");
	expect_all_named("Waitsome 9000 left dies", "");
}

TEST_P(Requests, ThreadsShareNoNumbers)
{
	const size_t threads = 4, laps = 50, messages = threads * laps * 21;

	build("threads");
	record(1, "./threads 4 50 requests", "");
	std::set<long long> ids = distinct("mpi_(send|recv)(_1)?", "op_id");

	EXPECT_EQ(ids.size(), 2 * messages);
	EXPECT_EQ(ids.count(0), 0);
	EXPECT_EQ(distinct("mpi_send(_1)?", "channel_seq").size(), messages);
	EXPECT_EQ(distinct("mpi_wait", "unknown"), std::set<long long>{ 0 });
	// Those of MPI_Sendrecv end with their call.
	EXPECT_EQ(distinct("mpi_done(_1)?", "op").size(), 2 * (messages - threads * laps));
	EXPECT_EQ(job.dir.diagnose("t")["outcome"].str(), "healthy");
}

TEST_P(Requests, ABlockedThreadsCallIsRestatedByAnother)
{
	build("threads");
	record(2, "./threads 2 20000 listens", "--ring 256K --timeout 8");
	Json verdict = job.dir.diagnose("t");

	EXPECT_GT(verdict["coverage"]["events_before_ring"].num(), 20000);
	EXPECT_TRUE(vs::contains(verdict.dump(), "tag 99")) << verdict;
}

TEST_P(Requests, OnlyThoseOfSeveralThreadsTakeALock)
{
	auto locks = [&](const std::string &arguments) {
		job.record(mpi.run(1, "./threads " + arguments));
		return job.printed().at(0);
	};

	build("threads");
	EXPECT_EQ(locks("1 20 requests"), 0);
	EXPECT_EQ(locks("3 20 blocking"), 0);
	EXPECT_GT(locks("3 20 requests"), 0);
}

INSTANTIATE_TEST_SUITE_P(Mpi, Requests, testing::Values("mpich", "openmpi"),
			 [](const auto &info) { return std::string(info.param); });
