// What the tests of recording every job share.
#ifndef VS_TESTS_CLUSTER_AUTO_HPP
#define VS_TESTS_CLUSTER_AUTO_HPP

#include "tests/cluster/expect.hpp"

#include <gmock/gmock.h>
#include <sstream>

namespace vs
{

inline std::string site_script(const std::string &name)
{
	return built("share/verbscope/site/" + name);
}

inline std::vector<std::string> traces_in(const Scratch &dir, const std::string &folder)
{
	std::istringstream lines(dir.run("ls -d " + folder + "/*").out);
	std::vector<std::string> traces;

	for (std::string line; std::getline(lines, line);)
		traces.push_back(line);
	return traces;
}

} // namespace vs

#endif
