// What the tests of the bundled MPI share.
#ifndef VS_TESTS_MPI_EXPECT_HPP
#define VS_TESTS_MPI_EXPECT_HPP

#include "tests/softdev/expect.hpp"

namespace vs
{

// On the software device, whatever the host has.
inline std::string mpirun(int ranks, const std::string &rest)
{
	return " verbscope-mpirun --soft -n " + std::to_string(ranks) + " " + rest;
}

// Quoted up to the folder, so that `files` may be a pattern.
inline std::string job_source(const std::string &files)
{
	return " -I" + source("") + " " + source("tests/mpi/jobs") + "/" + files + " ";
}

// Of a run of mpi-strain.
inline testing::AssertionResult all_passed(const Result &result, int ranks)
{
	testing::AssertionResult ended = succeeded(result);

	return ended ? printed(result, std::to_string(ranks) + " ranks passed\n") : ended;
}

// The calls that the library at that path has, and ours of that name has not. MPI 3 removed ten.
inline std::string calls_lacking(const Scratch &dir, const std::string &path,
				 const std::string &ours)
{
	dir.write("names", "nm -D --defined-only \"$1\" | awk '$3 ~ /^P?MPIX?_[A-Z][A-Z]*_?[a-z]/ "
			   "{ print $3 }' | sort");
	dir.must("sh names " + path + " >theirs.txt && sh names " +
		 built("lib/verbscope/mpi/" + ours) + " >ours.txt");
	EXPECT_TRUE(contains(dir.read("theirs.txt"), "PMPI_Win_set_info\n"));
	return dir
		.run("comm -23 theirs.txt ours.txt" +
		     std::string(ours == "libmpi_abi.so"
					 ? " | grep -vE "
					   "'_(Address|Errhandler_(create|[gs]et)|Type_(hvector|"
					   "hindexed|struct|extent|[lu]b))$'"
					 : ""))
		.out;
}

// The events of one kind whose `key` has that value.
inline std::vector<Json> having(const std::vector<Json> &events, const std::string &name,
				const std::string &key, const std::string &value)
{
	std::vector<Json> found;

	for (const Json &event : named(events, name))
		if (event["fields"][key].str() == value)
			found.push_back(event);
	return found;
}

} // namespace vs

#endif
