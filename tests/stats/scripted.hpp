// The figures of a scripted job.
#ifndef VS_TESTS_STATS_SCRIPTED_HPP
#define VS_TESTS_STATS_SCRIPTED_HPP

#include "tests/stats/figures.hpp"
#include "tests/unit/verbs_job.hpp"

#include <cmath>

extern "C" {
#include "tests/stats/eavesdrop.h"
}

namespace vs
{

inline long long seconds(const Json &ns)
{
	return std::llround((double)ns.num() / 1e9);
}

// It ends the script.
inline Json figures_of(Job &job)
{
	job.verdict();
	return Json::parse(vs_eavesdropped());
}

// "RANK:SECONDS" for each rank that others waited for, then the one that stands out.
inline std::string blame(Job &job)
{
	Json figures = figures_of(job);
	std::string text;

	for (const Json &row : figures["waiting"].items())
		if (long long kept = seconds(row["kept_waiting_ns"]))
			text += format("%lld:%lld ", row["rank"].num(), kept);
	return text + "-> " + figures["keeps_others_waiting"].dump();
}

} // namespace vs

#endif
