// Buffers against their variables, as several compilers lay those out.
#include "tests/harness/harness.hpp"

#include <regex>
#include <set>
#include <sstream>

using Lines = std::set<std::string>;

static void record(const vs::Scratch &dir, const std::string &compiler, const std::string &source)
{
	dir.must("cp " + vs::source("tests/e2e/jobs/" + source) + " . && " + compiler + " -g -w " +
		 source + " -o job");
	dir.must("verbscope record -o t -- " + vs::Mpi("mpich").run(1, "./job"));
}

static Lines marked(const vs::Scratch &dir, const std::string &source)
{
	const std::regex mark(R"((?:/\*|!) (size|type)( \*/)?$)");
	std::istringstream text(dir.read(source));
	std::smatch found;
	Lines lines;
	int number = 1;

	for (std::string line; std::getline(text, line); number++)
		if (std::regex_search(line, found, mark))
			lines.insert(source + ":" + std::to_string(number) + " " + found[1].str());
	return lines;
}

static Lines named(const vs::Scratch &dir)
{
	vs::Json verdict = dir.diagnose("t");
	Lines lines;

	for (const vs::Json &finding : verdict["findings"].items()) {
		EXPECT_EQ(finding["kind"].str(), "buffer-mismatch");
		lines.insert(finding["evidence"].at(0)["site"].str() + " " +
			     finding["reason"].str());
	}
	return lines;
}

static void expect_the_marked_lines(const std::string &compiler, const std::string &source)
{
	for (const char *level : { " -O0", " -O2" }) {
		vs::Scratch dir;

		record(dir, compiler + level, source);
		EXPECT_EQ(named(dir), marked(dir, source)) << compiler << level;
	}
}

TEST(Variables, OfGcc)
{
	vs::Mpi mpi("mpich");

	VS_SKIP_IF(mpi.missing);
	expect_the_marked_lines(mpi.cc, "variables.c");
}

TEST(Variables, OfClang)
{
	vs::Mpi mpi("mpich");

	VS_SKIP_IF(mpi.missing + vs::missing_program("clang"));
	expect_the_marked_lines(mpi.cc + " -cc=clang", "variables.c");
}

TEST(Variables, OfFortran)
{
	vs::Mpi mpi("mpich");

	VS_SKIP_IF(mpi.missing);
	expect_the_marked_lines(mpi.fortran, "variables.f90");
}

TEST(Variables, AreUnknownOnceTheProgramIsRebuiltOrGone)
{
	vs::Mpi mpi("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpi.missing);
	record(dir, mpi.cc, "variables.c");
	dir.must(mpi.cc + " -g -w -O1 variables.c -o job");
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "healthy");
	dir.must("rm job");
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "healthy");
}
