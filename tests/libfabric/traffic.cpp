#include "tests/libfabric/traffic.hpp"

#include <set>

namespace vs
{

static std::string key_of(const Json &event, const char *field)
{
	return event["rank"].dump() + " " + event["fields"][field].dump();
}

std::vector<Ending> endings(const std::vector<Json> &events)
{
	std::map<std::string, Json> open;
	std::set<std::string> closed;
	std::vector<Ending> all;

	for (const Json &event : events) {
		std::string name = event["event"].str();

		if (name == "fi_closed")
			closed.insert(key_of(event, "object"));
		if (name == "fi_post")
			open.insert_or_assign(key_of(event, "op"), event);
		if (name != "fi_done" || !event["fields"]["op"].num())
			continue;

		Json post = open.at(key_of(event, "op"));

		all.push_back({ post, event, event["rank"].is_null() ? -1 : event["rank"].num(),
				post["fields"]["function"].str(), post["fields"]["kind"].str(),
				event["fields"]["outcome"].str() });
		if (all.back().outcome != "more")
			open.erase(key_of(event, "op"));
	}
	for (const auto &[key, post] : open)
		EXPECT_TRUE(contains(post["fields"]["kind"].str(), "receive") &&
			    closed.count(key_of(post, "endpoint")))
			<< "left open: " << post;
	return all;
}

Counts outcomes(const std::vector<Json> &events, int rank)
{
	Counts counts;

	for (const Ending &ending : endings(events))
		if (ending.rank == rank && ending.outcome != "refused")
			counts[ending.function + " " + ending.outcome]++;
	return counts;
}

// The rank that a peer stands for, by the addresses in the trace.
static std::map<std::string, std::string> ranks_of_peers(const std::vector<Json> &events)
{
	std::map<std::string, std::string> owners, ranks;

	for (const Json &endpoint : named(events, "fi_endpoint"))
		owners[endpoint["fields"]["address"].dump()] = endpoint["rank"].dump();
	for (const Json &peer : named(events, "fi_peer"))
		ranks[key_of(peer, "peer")] = owners[peer["fields"]["address"].dump()];
	return ranks;
}

void expect_sends_to_equal_receives(const std::vector<Json> &events)
{
	std::map<std::string, std::string> ranks = ranks_of_peers(events);
	auto message = [](const Json &event) {
		return ", tag " + event["fields"]["tag"].dump() + ", " +
		       event["fields"]["bytes"].dump() + " bytes";
	};
	Counts sent, received, unreceived;

	for (const Ending &ending : endings(events)) {
		std::string to = ending.kind.substr(0, ending.kind.find('-') + 1) + "message to ";

		if (ending.outcome == "refused" || ending.outcome == "cancelled")
			continue;
		if (contains(ending.kind, "send")) {
			to += ranks[key_of(ending.post, "peer")];
			sent[to]++;
			unreceived[to + message(ending.post)]++;
		} else if (contains(ending.kind, "receive")) {
			to += std::to_string(ending.rank);
			received[to]++;
			if (ending.done["fields"]["bytes"].num() >= 0)
				unreceived[to + message(ending.done)]--;
		}
	}
	EXPECT_EQ(sent, received);
	for (const auto &[what, count] : unreceived)
		EXPECT_GE(count, 0) << "never sent: " << what;
}

static void expect_no_blind_spot(const Scratch &dir, const std::string &trace)
{
	Json coverage = dir.diagnose(trace)["coverage"];

	EXPECT_TRUE(contains(coverage["layers"].dump(), "libfabric")) << coverage;
	EXPECT_FALSE(contains(coverage["blind_spots"].dump(), "libfabric")) << coverage;
}

std::string fi_pair(const std::string &program, const std::string &provider,
		    const std::string &scenario)
{
	// With its default, rxm spends most of a short job on clearing buffers.
	return "env FI_OFI_RXM_MSG_RX_SIZE=32 " + source("tests/cases/launch") + " 2 " + program +
	       " " + provider + " " + scenario;
}

std::vector<Json> expect_sound(const std::string &provider, const std::string &scenario,
			       const std::string &settings)
{
	Scratch dir;
	Result result =
		dir.record("t", "env " + settings + " " + fi_pair("fi-sound", provider, scenario),
			   options_for(provider));
	std::vector<Json> events = dir.replay("t");

	EXPECT_EQ(result.status, 0) << result;
	expect_healthy(dir, "t", 2);
	expect_no_blind_spot(dir, "t");
	expect_sends_to_equal_receives(events);
	EXPECT_EQ(named(events, "fi_error").size(), 0);
	return events;
}

// With these, Open MPI and MPICH take that provider. Open MPI 5 cannot keep tcp alone to loopback.
static std::string mpi_over(const Mpi &mpi, const std::string &provider)
{
	bool needs_rxm = provider == "verbs" || (provider == "tcp" && contains(mpi.cc, "openmpi"));
	std::string name = quote(needs_rxm ? provider + ";ofi_rxm" : provider);

	// The universe sizes a CQ, and the default is too large for Soft-RoCE.
	return "env FI_UNIVERSE_SIZE=2 FI_PROVIDER=" + name +
	       " FI_TCP_IFACE=lo FI_OFI_RXM_MSG_RX_SIZE=32 " +
	       "MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi " +
	       "OMPI_MCA_btl=self OMPI_MCA_osc=sm OMPI_MCA_mtl_ofi_provider_include=" + name +
	       " OMPI_MCA_opal_common_ofi_provider_include=" + name + " ";
}

std::string build_mpi_job(const Scratch &dir, const Mpi &mpi, const std::string &provider)
{
	bool is_debians = contains(mpi.cc, "mpicc.openmpi");
	std::string sources = source("tests/libfabric/jobs/mpi_job.c");

	if (is_debians && provider == "shm")
		sources += " -rdynamic " + source("tests/libfabric/jobs/one_host.c") + " -ldl";
	dir.must(mpi.cc + " -g " + sources + " -o job");
	return mpi_over(mpi, provider) +
	       mpi.run(2, is_debians && provider != "tcp" ? "./job" : "./job all");
}

void expect_mpi_job_traced(const Scratch &dir, const std::string &trace, const Result &plain,
			   const Result &traced, const std::string &provider)
{
	ASSERT_EQ(traced.status, 0) << traced;
	EXPECT_TRUE(contains(plain.out, "checksum ")) << plain;
	EXPECT_EQ(traced.out, plain.out);
	expect_healthy(dir, trace, 2);
	expect_no_blind_spot(dir, trace);

	std::vector<Json> events = dir.replay(trace);
	int sends = 0;

	expect_sends_to_equal_receives(events);
	for (const Json &endpoint : named(events, "fi_endpoint")) {
		EXPECT_EQ(endpoint["fields"]["transport"].str().rfind(provider, 0), 0) << endpoint;
		EXPECT_TRUE(endpoint["fields"]["is_library"].num());
	}
	// Each MPI_Isend of the program is a post under that call.
	for (const Ending &ending : endings(events))
		sends += ending.outcome == "ok" && contains(ending.kind, "send") &&
			 contains(ending.post["mpi_call"].dump(), "MPI_Isend");
	EXPECT_GE(sends, 2 * 20);
	EXPECT_EQ(named(events, "post_send").empty(), provider != "verbs");
}

void expect_mpi_traced(const Mpi &mpi, const std::string &provider)
{
	Scratch dir;
	std::string job = build_mpi_job(dir, mpi, provider);
	bool is_soft = provider == "verbs";
	Result plain = dir.run((is_soft ? "verbscope soft " : "") + job, 60);

	ASSERT_EQ(plain.status, 0) << "the stack fails even untraced: " << plain;
	expect_mpi_job_traced(dir, "t", plain, dir.record("t", job, options_for(provider)),
			      provider);
}

void expect_mpi_fault_named(const Mpi &mpi, const std::string &fault)
{
	static const std::map<std::string, std::string> causes = {
		{ "killed", "rank-died/signal 1" },
		{ "stopped", "rank-stalled/stopped 1" },
		{ "unanswered", "unmatched-message/tag 0,1" },
	};
	Scratch dir;

	dir.must(mpi.cc + " -g " + source("tests/ucx/jobs/mpi_faults.c") + " -o job");
	dir.record("t", mpi_over(mpi, "tcp") + mpi.run(2, "./job " + fault),
		   fault == "stopped" ? "--timeout 60 --stall-timeout 4"
				      : "--timeout 60 --hang-timeout 2");
	expect_cause(dir, "t", causes.at(fault));
	expect_no_blind_spot(dir, "t");
	if (fault == "unanswered") {
		std::string state = dir.must("verbscope replay --at end t").out;

		EXPECT_TRUE(contains(state, "up to 4194304 bytes from rank 0 with tag")) << state;
	}
}

std::string options_for(const std::string &provider)
{
	return provider == "verbs" ? "--soft --timeout 60" : "--timeout 60";
}

std::string missing_provider(const std::string &provider)
{
	return provider == "verbs" &&
			       Scratch().run("ip -4 -o address show up | grep -qv ' lo '").status
		       ? "libfabric's verbs provider takes no loopback address"
		       : "";
}

} // namespace vs
