// What the tests of `doctor` share.
#ifndef VS_TESTS_DOCTOR_CHECKUP_HPP
#define VS_TESTS_DOCTOR_CHECKUP_HPP

#include "tests/harness/harness.hpp"

#include <gmock/gmock.h>

namespace vs
{

// "SEVERITY: SUMMARY. Fix: FIX" for each problem of one kind.
inline std::vector<std::string> problems(const Json &checkup, const std::string &kind)
{
	std::vector<std::string> found;

	for (const Json &problem : checkup["problems"].items())
		if (problem["kind"].str() == kind)
			found.push_back(problem["severity"].str() + ": " +
					problem["summary"].str() +
					". Fix: " + problem["fix"].str());
	return found;
}

inline auto one_like(const std::string &pattern)
{
	return testing::ElementsAre(testing::ContainsRegex(pattern));
}

// "mpi recorded, ucx 1.13.1 off, ...": all but the absent layers of the one stack.
inline std::string layers_of(const Json &stack, bool with_versions = false)
{
	std::string text;

	for (const Json &row : stack["layers"].items())
		if (row["status"].str() != "absent")
			text += (text.empty() ? "" : ", ") + row["layer"].str() + " " +
				(with_versions && !row["version"].is_null()
					 ? row["version"].str() + " "
					 : "") +
				row["status"].str();
	return text;
}

// `before` goes before the command.
inline Json check_program(const Scratch &dir, const std::string &program,
			  const std::string &before = "")
{
	// The trial recording is not wanted, and fails at once.
	return Json::parse(
		dir.run("unset ${!OMPI_MCA*} ${!MPIR_*}; HOME=$PWD VERBSCOPE_SCRATCH=absent " +
			before + " verbscope doctor --json --program " + program)
			.out);
}

// Writes ./rank, a `doctor` whose rank 2 has other limits and settings than the rest.
inline void write_uneven_rank(const Scratch &dir)
{
	dir.write("rank", R"(ulimit -Sl 32; ulimit -Sn 1024
		if [ "${PMIX_RANK:-${PMI_RANK:-$SLURM_PROCID}}" = 2 ]; then
			ulimit -Sl 16; ulimit -Sn 512; export NCCL_IB_DISABLE=1
		fi
		exec verbscope doctor --timeout 100 "$@")");
}

// Of four such ranks. A second document would not parse.
inline void expect_rank_2_differs(const std::string &output)
{
	Json checkup = Json::parse(output);
	std::vector<std::string> differences;

	for (const Json &each : checkup["launch"]["differences"].items())
		differences.push_back(each["what"].str() + " " + each["ranks"].at(0).dump() + " " +
				      each["value"].str() + ", " + each["usual"].str());
	EXPECT_THAT(differences,
		    testing::ElementsAre("memlock 2 16 KiB, 32 KiB", "open_files 2 512, 1024",
					 "settings 2 NCCL_IB_DISABLE, none"));
	EXPECT_EQ(checkup["launch"]["ranks"].num(), 4);
	EXPECT_EQ(checkup["launch"]["unheard"].size(), 0U);
	EXPECT_EQ(checkup["limits"]["memlock"].num(), 32 * 1024);
	EXPECT_THAT(problems(checkup, "open-files"), one_like("rank 2 on .* is 512"));
}

} // namespace vs

#endif
