// The Trace Events that `export --format perfetto` writes, read as a viewer reads them.
#include "tests/export/traces.hpp"
#include "tests/stats/layer_jobs.hpp"
#include "tests/stats/window_job.hpp"

#include <algorithm>
#include <cmath>
#include <map>

using namespace testing;

namespace
{

struct Slice {
	std::string track, name;
	long long begin, end;
	std::map<std::string, std::string> args;
};

struct Flow {
	std::string category;
	Slice from, to;
};

long long nanoseconds(const vs::Json &microseconds)
{
	return std::llround(std::stod(microseconds.dump()) * 1000);
}

// Fails the test unless slices nest, tracks have names, and every arrow has a slice at both ends.
class Timeline
{
      public:
	Timeline(const vs::Scratch &dir, const std::string &arguments)
	{
		std::vector<vs::Json> events =
			vs::Json::parse(
				dir.must("verbscope export --format perfetto -o - " + arguments)
					.out)["traceEvents"]
				.items();

		for (const vs::Json &event : events)
			if (event["name"].str() == "thread_name")
				EXPECT_TRUE(tracks.emplace(event["tid"].num(),
							   event["args"]["name"].str())
						    .second);
			else if (event["name"].str() == "process_name")
				processes.push_back(event["args"]["name"].str());
		for (const vs::Json &event : events)
			add(event);
		for (const auto &[tid, stack] : open)
			EXPECT_THAT(stack, IsEmpty()) << tracks.at(tid);
		for (const vs::Json &event : events)
			bind(event);
		EXPECT_THAT(starts, IsEmpty());
	}

	std::vector<Slice> named(const std::string &name) const
	{
		std::vector<Slice> found;

		for (const auto &[tid, slice] : slices)
			if (slice.name == name)
				found.push_back(slice);
		return found;
	}

	std::map<long long, std::string> tracks;
	std::vector<std::string> processes;
	std::multimap<long long, Slice> slices; // by track
	std::vector<Flow> flows;

      private:
	void add(const vs::Json &event)
	{
		std::string phase = event["ph"].str();
		long long tid = event["tid"].num(), time = nanoseconds(event["ts"]);

		if (phase != "B" && phase != "E" && phase != "X")
			return;
		EXPECT_GE(time, latest[tid]) << event;
		latest[tid] = time;
		if (phase != "E")
			open[tid].push_back(
				{ tracks.at(tid), event["name"].str(), time, time, {} });
		ASSERT_THAT(open[tid], Not(IsEmpty())) << event;
		Slice &slice = open[tid].back();

		EXPECT_EQ(slice.name, event["name"].str());
		for (const char *key : { "details", "site", "result", "inside" })
			if (event.has("args") && event["args"].has(key))
				slice.args[key] = event["args"][key].str();
		if (phase == "B")
			return;
		EXPECT_TRUE(phase == "X" || time > slice.begin) << event;
		slice.end = latest[tid] = phase == "X" ? time + nanoseconds(event["dur"]) : time;
		slices.emplace(tid, slice);
		open[tid].pop_back();
	}

	void bind(const vs::Json &event)
	{
		if (event["ph"].str() != "s" && event["ph"].str() != "f")
			return;
		long long time = nanoseconds(event["ts"]), id = event["id"].num();
		auto [first, last] = slices.equal_range(event["tid"].num());
		auto at = std::find_if(first, last,
				       [&](const auto &each) { return each.second.begin == time; });

		ASSERT_NE(at, last) << event;
		if (event["ph"].str() == "s") {
			EXPECT_TRUE(starts.emplace(id, at->second).second) << event;
			return;
		}
		EXPECT_LE(starts.at(id).begin, time);
		flows.push_back({ event["cat"].str(), starts.at(id), at->second });
		starts.erase(id);
	}

	std::map<long long, std::vector<Slice>> open;
	std::map<long long, long long> latest;
	std::map<long long, Slice> starts;
};

} // namespace

TEST(Perfetto, JoinsEachMessageToTheReceiveThatTookIt)
{
	vs::Scratch dir;
	std::vector<std::string> messages;
	size_t packets = 0, joined = 0;

	ASSERT_EQ(vs::record_sampler(dir, 4, "all").status, 0);
	Timeline timeline(dir, "t");

	for (const Flow &flow : timeline.flows) {
		const std::string &sent = flow.from.args.at("details");

		if (flow.category == "mpi") {
			std::string bytes = sent.substr(0, sent.find(" to "));

			EXPECT_THAT(flow.to.args.at("details"), HasSubstr(": " + bytes + ", tag"));
			messages.push_back(flow.from.track + " " + flow.from.name + " " + bytes +
					   " " + flow.to.track);
			continue;
		}
		packets++;
		EXPECT_EQ(flow.from.name + " " + flow.to.name, "ibv_post_send completion");
		EXPECT_THAT(sent,
			    HasSubstr(flow.from.track.substr(0, flow.from.track.find(" to"))));
		EXPECT_THAT(flow.to.track, StartsWith("QP 0x"));
	}
	EXPECT_THAT(messages,
		    UnorderedElementsAre(
			    "rank 0 MPI_Send 4 bytes rank 1", "rank 0 MPI_Isend 8 bytes rank 1",
			    "rank 0 send 12 bytes rank 1", "rank 0 MPI_Isend 16 bytes rank 1",
			    "rank 2 MPI_Sendrecv 20 bytes rank 3",
			    "rank 3 MPI_Sendrecv 20 bytes rank 2",
			    "rank 3 MPI_Send 24 bytes rank 1", "rank 1 MPI_Send 28 bytes rank 2"));
	for (const vs::Json &event : vs::named(dir.replay("t"), "completion"))
		joined += event.has("send");
	EXPECT_GE(joined, messages.size());
	EXPECT_EQ(packets, joined);
	EXPECT_THAT(timeline.tracks, Contains(Pair(_, MatchesRegex("QP 0x[0-9a-f]+ to rank 3"))));
	ASSERT_THAT(timeline.named("MPI_Bcast"), SizeIs(4));
	EXPECT_THAT(timeline.named("MPI_Bcast")[0].args,
		    ElementsAre(Pair("details", "#1 on MPI_COMM_WORLD, root 2, 12 bytes"),
				Pair("site", StartsWith("sampler.c:"))));
}

TEST(Perfetto, ShowsTheCallsThatNeverReturned)
{
	vs::Scratch dir;

	vs::unpack_traces(dir);
	vs::Json end = vs::Json::parse(dir.must("verbscope replay --json --at end wrong-tag").out);
	Timeline timeline(dir, "wrong-tag");
	std::vector<long long> open, waits, expected;

	for (const auto &[tid, slice] : timeline.slices) {
		if (slice.args.count("result") && slice.args.at("result") == "never returned")
			open.push_back(slice.begin);
		if (slice.track == "waiting at the end" && slice.end == end["time_ns"].num())
			waits.push_back(slice.begin);
	}
	for (const vs::Json &rank : end["ranks"].items())
		if (rank["state"].str() == "waiting")
			expected.push_back(rank["since_ns"].num());
	EXPECT_THAT(expected, Not(IsEmpty()));
	EXPECT_THAT(open, UnorderedElementsAreArray(expected));
	EXPECT_THAT(waits, UnorderedElementsAreArray(expected));
}

TEST(Perfetto, ShowsARankThatOnlyPolls)
{
	vs::Scratch dir;

	ASSERT_EQ(vs::record_sampler(dir, 2, "poll", "--hang-timeout 2").status, 124);
	Timeline timeline(dir, "t");

	// On a busy host the timeout may come while the ranks still start.
	vs::Json rank =
		vs::Json::parse(dir.must("verbscope replay --json --at end t").out)["ranks"].at(0);

	EXPECT_EQ(timeline.named("polling MPI_Iprobe for a message from rank 1 with tag 8").size(),
		  vs::contains(rank["text"].str(), "polling MPI_Iprobe") ? 1U : 0U);
}

TEST(Perfetto, DrawsAJobWithoutMpi)
{
	vs::Scratch dir;

	vs::unpack_traces(dir);
	Timeline timeline(dir, "rping");

	// Each of five rounds has two sends in either direction.
	EXPECT_THAT(timeline.flows, SizeIs(20));
	EXPECT_THAT(timeline.named("ibv_post_send"),
		    SizeIs(vs::named(dir.replay("rping"), "post_send").size()));
	EXPECT_THAT(timeline.named("ibv_post_send"),
		    Each(Field(&Slice::track, StartsWith("QP 0x"))));
	EXPECT_THAT(timeline.named("ibv_get_cq_event"),
		    Contains(Truly([](const Slice &slice) { return slice.end > slice.begin; })));
	EXPECT_THAT(Timeline(dir, "wrong-qpn").named("IBV_WC_RETRY_EXC_ERR"), Not(IsEmpty()));
}

TEST(Perfetto, CutsCallsAtTheEdgesOfAWindow)
{
	vs::Scratch dir;

	vs::unpack_traces(dir);
	long long from = std::llround(vs::in_the_hang(dir) * 1e3);
	Timeline timeline(dir, "--from " + std::to_string(from) + "ms --to " +
				       std::to_string(from + 1) + "ms wrong-tag");

	ASSERT_THAT(timeline.named("MPI_Waitall"), Not(IsEmpty()));
	EXPECT_THAT(timeline.named("MPI_Waitall")[0].args,
		    Contains(Pair("result", "its return is not shown")));
	for (const auto &[tid, slice] : timeline.slices) {
		EXPECT_EQ(slice.begin, from * 1000000) << slice.name;
		EXPECT_EQ(slice.end, (from + 1) * 1000000) << slice.name;
	}
}

TEST(Perfetto, GivesEveryCallALength)
{
	vs::Scratch dir;

	vs::unpack_traces(dir);
	std::string time = std::to_string(vs::in_the_hang(dir));

	EXPECT_THAT(Timeline(dir, "--from " + time + " --to " + time + " wrong-tag")
			    .named("MPI_Waitall"),
		    Not(IsEmpty()));
}

TEST(Perfetto, MarksWhatARingGaveUp)
{
	vs::Scratch dir;

	ASSERT_EQ(vs::record_sampler(dir, 1, "rounds 5000", "--ring 128K").status, 0);
	Timeline timeline(dir, "t");

	EXPECT_THAT(timeline.named("events missing"), Not(IsEmpty()));
	EXPECT_THAT(timeline.named("MPI_Sendrecv"), SizeIs(AllOf(Gt(0), Lt(5000))));
}

TEST(Perfetto, KeepsNamesAsText)
{
	vs::Scratch dir;

	vs::unpack_traces(dir);
	vs::spoil_host_name(dir);
	EXPECT_THAT(Timeline(dir, "wrong-qpn").processes,
		    Contains(StartsWith(std::string("rank 0 on ") + vs::SPOILT_HOST)));
}

static std::map<std::string, int> count_flows(const Timeline &timeline)
{
	std::map<std::string, int> counts;

	for (const Flow &flow : timeline.flows)
		counts[flow.category]++;
	return counts;
}

TEST(Perfetto, LeadsFromEachSendOfUcpToItsArrivalOnATransport)
{
	vs::Scratch dir;

	vs::record_ucp_pair(dir);

	Timeline timeline(dir, "t");

	EXPECT_THAT(count_flows(timeline), ElementsAre(Pair("ucx", 24)));
	for (const Flow &flow : timeline.flows) {
		std::string sent = flow.from.args.at("details");

		EXPECT_EQ(flow.from.track + ": " + flow.from.name, "UCX: ucp_tag_send_nbx");
		EXPECT_EQ(flow.to.track + ": " + flow.to.name, "UCX over tcp, lo: arrival");
		EXPECT_THAT(flow.to.args.at("details"),
			    HasSubstr(sent.substr(sent.find("tag ")) + ","));
	}
}

TEST(Perfetto, DrawsAMessageOfMpiOverUcxOnce)
{
	vs::Scratch dir;
	int in_collective = 0;

	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::record_mpi_over_ucx(dir);

	Timeline timeline(dir, "t");

	EXPECT_EQ(count_flows(timeline)["mpi"], 50);
	for (const Flow &flow : timeline.flows) {
		if (flow.category != "ucx")
			continue;
		EXPECT_THAT(flow.from.args.at("inside"),
			    Not(ContainsRegex("MPI_Iss?end|MPI_Wait")));
		in_collective += vs::contains(flow.from.args.at("inside"), "MPI_Allreduce");
	}
	EXPECT_EQ(in_collective, 2);
}

TEST(Perfetto, ShowsLibfabricsMessagesAndItsSleeps)
{
	vs::Scratch dir;
	size_t received = 0, sleeps = 0;

	vs::record_libfabric_pair(dir);

	Timeline timeline(dir, "t");

	for (const vs::Json &event : dir.replay("t")) {
		received += event.has("send");
		sleeps += vs::contains(event["text"].str(), "fi_cq_sread blocks");
	}
	EXPECT_GE(received, 4);
	EXPECT_THAT(count_flows(timeline), ElementsAre(Pair("libfabric", received)));
	EXPECT_GT(sleeps, 0);
	EXPECT_THAT(timeline.named("fi_cq_sread"),
		    AllOf(SizeIs(sleeps), Each(Field(&Slice::track, StartsWith("rank ")))));
}

TEST(Perfetto, ShowsNcclsCallsAsSlices)
{
	vs::Scratch dir;

	vs::record_nccl(dir);

	Timeline timeline(dir, "t");

	ASSERT_THAT(timeline.named("ncclAllReduce"), SizeIs(6));
	for (const Slice &call : timeline.named("ncclAllReduce")) {
		EXPECT_GT(call.end, call.begin);
		EXPECT_THAT(call.args.at("details"),
			    HasSubstr("on communicator 1: 1024 x ncclFloat32"));
	}
	EXPECT_THAT(timeline.named("ncclCommInitRank"), SizeIs(3));
	EXPECT_THAT(timeline.named("NCCL step done"), Not(IsEmpty()));
	EXPECT_THAT(timeline.named("NCCL restates"), IsEmpty());
}

TEST(Perfetto, ShowsAccessesLocksAndFiles)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::Scratch dir;

	ASSERT_EQ(vs::record_windows(dir).status, 0);

	Timeline timeline(dir, "t");
	std::vector<Slice> locks = timeline.named("exclusive lock on rank 0");
	Slice fetch = timeline.named("MPI_Fetch_and_op").at(0);

	EXPECT_THAT(timeline.named("MPI_Put").at(0).args["details"],
		    HasSubstr(" of rank 1, on the window from MPI_Win_create"));
	EXPECT_THAT(timeline.named("MPI_File_read_at").at(0).args["details"],
		    StartsWith("reads 12 bytes at offset 0"));
	EXPECT_THAT(timeline.named("MPI_File_write_at_all"), SizeIs(3));
	EXPECT_THAT(timeline.named("write"), SizeIs(3 * 2));
	EXPECT_THAT(timeline.named("shared lock on all ranks"), SizeIs(1));
	ASSERT_THAT(locks, SizeIs(1));
	EXPECT_EQ(locks[0].track, "locks");
	EXPECT_TRUE(locks[0].begin <= fetch.begin && fetch.end <= locks[0].end);
}
