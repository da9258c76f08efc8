// With --beside-others, which CTest passes, the program first keeps out of other tests' way.
#include "tests/harness/harness.hpp"

#include <csignal>
#include <optional>
#include <sys/prctl.h>
#include <unistd.h>

// Linux shares the cores among sessions first, and launchers give each spinning rank one. In
// CTest's session, all tests together would get as much as one such rank.
static void take_own_session()
{
	// Ctrl-C then reaches only CTest.
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	setsid();
}

// A program that ran nothing must not pass for one whose tests passed.
int main(int argc, char **argv)
{
	std::optional<vs::Scratch> temporary;

	testing::InitGoogleTest(&argc, argv);
	if (argc > 1 && argv[1] == std::string("--beside-others")) {
		take_own_session();
		// Jobs of Open MPI 4 race to make and remove one folder in it.
		setenv("TMPDIR", temporary.emplace().path().c_str(), 1);
	}

	int failed = RUN_ALL_TESTS();
	const testing::UnitTest *tests = testing::UnitTest::GetInstance();
	bool all_skipped = tests->skipped_test_count() && !tests->successful_test_count();

	return !failed && all_skipped ? VS_SKIPPED : failed;
}
