// The figures of a scripted job.
#ifndef VS_TESTS_STATS_SCRIPTED_HPP
#define VS_TESTS_STATS_SCRIPTED_HPP

#include "tests/stats/figures.hpp"
#include "tests/unit/verbs_job.hpp"

extern "C" {
#include "tests/stats/eavesdrop.h"
}

namespace vs
{

// It ends the script.
inline Json figures_of(Job &job)
{
	job.verdict();
	return Json::parse(vs_eavesdropped());
}

} // namespace vs

#endif
