#include "tests/ucx/traffic.hpp"

#include <map>
#include <set>

namespace vs
{

const std::string MPI_OVER_UCX =
	"MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ucx OMPI_MCA_pml=ucx OMPI_MCA_osc=ucx "
	"OMPI_MCA_btl=self OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any "
	"OMPI_MCA_opal_common_ucx_tls=any OMPI_MCA_opal_common_ucx_devices=any";

Transport::Transport(const std::string &name)
    : name(name), settings("UCX_WARN_UNUSED_ENV_VARS=n UCX_LOG_FILE=stderr")
{
	if (name == "tcp")
		settings += " UCX_TLS=tcp,self UCX_NET_DEVICES=lo";
	else if (name == "posix")
		settings += " UCX_TLS=posix,self";
	else if (name == "cma")
		settings += " UCX_TLS=posix,cma,self";
	else
		options = name == "rc_mlx5" ? "--mlx5" : "";
	if (name.rfind("rc_", 0) == 0)
		options = "--soft " + options;
}

std::string ucp_pair(const std::string &program, const std::string &scenario)
{
	return source("tests/cases/launch") + " 2 " + program + " " + scenario;
}

// Wire-up is left out: it goes on, with keep-alives, while the ranks close.
static std::map<std::string, int> count_messages(const std::vector<Json> &events)
{
	std::map<std::string, int> counts;

	for (const Json &event : events) {
		Json fields = event["fields"];

		if (fields.has("function") && !contains(fields["function"].str(), "_am_"))
			continue;
		if (fields["step"].str() != "wireup")
			counts[fields["am"].dump() + " " + fields["header"].dump() + " " +
			       fields["bytes"].dump()]++;
	}
	return counts;
}

static std::set<std::string> transports_posted_to(const std::vector<Json> &events)
{
	std::map<std::string, std::string> transports; // of a rank's interfaces and endpoints
	std::set<std::string> used;

	for (const Json &event : events) {
		std::string name = event["event"].str(), rank = event["rank"].dump() + " ";
		Json fields = event["fields"];

		if (name == "uct_iface")
			transports[rank + fields["iface"].dump()] = fields["transport"].str();
		else if (name == "uct_connect")
			transports[rank + fields["ep"].dump()] =
				transports[rank + fields["iface"].dump()];
		else if (name == "uct_post" && fields["step"].str() != "wireup")
			used.insert(transports[rank + fields["ep"].dump()]);
	}
	return used;
}

static std::set<std::string> left_open(const std::vector<Json> &events, const std::string &level)
{
	std::set<std::string> open;

	for (const Json &event : events) {
		std::string name = event["event"].str();

		if (name != level + "_post" && name != level + "_done")
			continue;

		long long op = event["fields"]["op"].num();
		std::string key = event["rank"].dump() + " " + std::to_string(op);
		bool fits =
			name == level + "_done" ? open.erase(key) : !op || open.insert(key).second;

		EXPECT_TRUE(fits) << event;
	}
	return open;
}

void expect_posts_to_equal_arrivals(const std::vector<Json> &events, const std::string &transport)
{
	EXPECT_EQ(transports_posted_to(events).count(transport), 1);
	EXPECT_EQ(count_messages(named(events, "uct_post")),
		  count_messages(named(events, "uct_arrival")));
	EXPECT_EQ(left_open(events, "uct"), std::set<std::string>{});
	EXPECT_EQ(left_open(events, "ucp"), std::set<std::string>{});
}

// Each MPI_Isend of the program is a post of UCP under that call, to its peer.
static void expect_sends_under_mpi(const std::vector<Json> &events, int rank)
{
	size_t sends = 0;

	for (const Json &post : named(events, "ucp_post", rank))
		if (!post["mpi_call"].is_null() && contains(post["mpi_call"].str(), "MPI_Isend")) {
			EXPECT_TRUE(
				contains(post["text"].str(), "to rank " + std::to_string(1 - rank)))
				<< post;
			sends++;
		}
	EXPECT_EQ(sends, 24);
}

void expect_mpi_traced(const Mpi &mpi, const Transport &transport)
{
	Scratch dir;
	std::string job =
		"env " + MPI_OVER_UCX + " " + transport.settings + " " + mpi.run(2, "./mixture");
	std::string soft = transport.options.empty()
				   ? ""
				   : "verbscope soft" + transport.options.substr(6) + " ";

	dir.must(mpi.cc + " -g " + source("tests/ucx/jobs/mixture.c") + " -o mixture");

	Result plain = dir.run(soft + job), traced = dir.record("t", job, transport.options);

	ASSERT_EQ(plain.status, 0) << "the stack fails even untraced: " << plain;
	ASSERT_EQ(traced.status, 0) << traced;
	EXPECT_TRUE(contains(plain.out, "checksum ")) << plain;
	EXPECT_EQ(traced.out, plain.out);
	expect_healthy(dir, "t", 2);

	std::vector<Json> events = dir.replay("t");

	expect_posts_to_equal_arrivals(events, transport.name);
	expect_sends_under_mpi(events, 0);
	expect_sends_under_mpi(events, 1);
}

} // namespace vs
