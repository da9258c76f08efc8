// MPI jobs that are recorded over UCX's RC transports, and what is expected of them.
#ifndef VS_TESTS_MLX5_RECORDED_HPP
#define VS_TESTS_MLX5_RECORDED_HPP

#include "tests/softdev/rc_mlx5.hpp"

#include <set>
#include <sstream>

namespace vs
{

struct Transport {
	std::string name, settings, options;
	std::string connects_by; // as a verdict names it
};

inline const Transport RC_VERBS{ "rc_verbs", "", "", "ibv_modify_qp" };
inline const Transport MLX5DV{ "mlx5dv", "UCX_IB_MLX5_DEVX=n", "--mlx5", "ibv_modify_qp" };
inline const Transport DEVX{ "devx", "UCX_IB_MLX5_DEVX=y", "--mlx5", "mlx5dv_devx_obj_modify" };

// Records into the trace `t`, in place of an earlier one.
inline Result record_over(const Transport &transport, const Scratch &dir, const std::string &job,
			  const std::string &settings = "", const std::string &options = "")
{
	return dir.run("rm -rf t; " + transport.settings + " " + settings +
		       " verbscope record -o t --soft " + transport.options + " " + options +
		       " -- " + job);
}

// Ranks print in any order, and UCX begins each line of its log with the time and the process.
inline std::multiset<std::string> lines_of(const Result &result)
{
	const std::regex stamp(R"(^\[\d+\.\d+\] \[[^\]]*\])");
	std::istringstream text(result.out + result.err);
	std::multiset<std::string> lines;

	for (std::string line; std::getline(text, line);)
		if (line.rfind("verbscope: ", 0) != 0)
			lines.insert(std::regex_replace(line, stamp, ""));
	return lines;
}

inline void expect_no_alarm(const SizesJob &job, const Transport &transport, int ranks,
			    const std::string &settings = "")
{
	SCOPED_TRACE(transport.name + " " + settings);

	Result alone = job.run(transport.settings + " " + settings, "", ranks);
	Result recorded = record_over(transport, job.dir, job.mpi.run(ranks, "./sizes"), settings,
				      "--lossless");

	EXPECT_TRUE(succeeded(recorded));
	EXPECT_TRUE(printed(recorded, "all arrived"));
	EXPECT_EQ(lines_of(recorded), lines_of(alone));
	expect_healthy(job.dir, "t", ranks);

	std::set<std::string> layers;

	for (const Json &layer : job.dir.diagnose("t")["coverage"]["layers"].items())
		layers.insert(layer.str());
	EXPECT_TRUE(layers.count("mlx5") && layers.count("ucx"));
}

inline const std::string HEADLINE = "examples/classics/mlx5-retry-exceeded.c";

inline std::string headline_at(const std::string &call)
{
	std::string found = Scratch().must("grep -nF '" + call + "' " + source(HEADLINE)).out;

	return "mlx5-retry-exceeded.c:" + found.substr(0, found.find(':'));
}

// Of a job that was built from HEADLINE.
inline void expect_wrong_qpn_proven(const Scratch &dir, const Transport &transport)
{
	Json finding = expect_cause(dir, "t", "qp-misconnected/qpn 0");
	Result text = dir.run("verbscope diagnose t");
	bool has_devx = &transport == &DEVX;

	EXPECT_EQ(finding["confidence"].str(), "proven");
	for (const std::string &part :
	     { transport.connects_by,
	       headline_at(has_devx ? "return modify(" : "return modify_qp("),
	       std::string("syndrome 0x15 (transport retry count exceeded)"),
	       std::string("vendor_err 0x81 (mlx5: no acknowledgement came)") })
		EXPECT_TRUE(printed(text, part));
}

inline void expect_headline(const Mpi &mpi)
{
	Scratch dir;

	dir.must(mpi.cc + " -g -D_GNU_SOURCE -rdynamic " + source(HEADLINE) + " -o job");
	for (const Transport *transport : { &MLX5DV, &DEVX }) {
		SCOPED_TRACE(transport->name);
		// Newer versions of UCX wait for ever after the error.
		record_over(*transport, dir, mpi.run(2, "./job"), "UCX_RC_TIMEOUT=30ms",
			    "--hang-timeout 5");
		expect_wrong_qpn_proven(dir, *transport);
	}
}

} // namespace vs

#endif
