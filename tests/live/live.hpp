// What the tests of jobs that hang, or are in Python, have in common.
#ifndef VS_TESTS_LIVE_LIVE_HPP
#define VS_TESTS_LIVE_LIVE_HPP

#include "tests/cluster/expect.hpp"

#include <fstream>
#include <gmock/gmock.h>
#include <regex>

using testing::HasSubstr;
using testing::Not;

namespace vs
{

inline std::string job_file(const std::string &name)
{
	return source("tests/live/jobs/" + name);
}

// "hung.c:12", for the line whose comment is that word.
inline std::string line_of(const std::string &name, const std::string &word)
{
	std::ifstream file(VS_SOURCE_DIR "/tests/live/jobs/" + name);
	std::string line;

	for (int number = 1; std::getline(file, line); number++)
		if (contains(line, "/* " + word + " */") || contains(line, "# " + word))
			return name + ":" + std::to_string(number);
	throw std::runtime_error(name + " has no " + word);
}

inline void build_hung(const Scratch &dir, const Mpi &mpi)
{
	dir.must(mpi.cc + " -O2 -g -fopenmp " + job_file("hung.c") + " -o hung");
}

// Shell lines: they start the job as $job, and go on once its ranks are about to be stuck.
inline std::string started(const std::string &job, int ranks = 3)
{
	return "rm -f ready.*; " + job +
	       " >job.out 2>job.err & job=$!\nuntil [ $(ls | grep -c ^ready) = " +
	       std::to_string(ranks) + " ]; do kill -0 $job || exit 99; sleep 0.1; done\n";
}

inline std::string unwrapped(const std::string &text)
{
	return std::regex_replace(text, std::regex("\\s+"), " ");
}

// The sites that the first finding cites of one rank.
inline std::vector<std::string> cited(const Json &verdict, int rank)
{
	std::vector<std::string> sites;

	for (const Json &item : verdict["findings"].at(0)["evidence"].items())
		if (item["rank"].num() == rank && !item["site"].is_null())
			sites.push_back(item["site"].str());
	return sites;
}

// Of jobs/lines.py under that interpreter: calls, an exception, and stacks from outside.
void expect_python_lines(const std::string &python);

} // namespace vs

#endif
