#include <gtest/gtest.h>

// A program that ran nothing must not pass for one whose tests passed.
int main(int argc, char **argv)
{
	testing::InitGoogleTest(&argc, argv);

	int failed = RUN_ALL_TESTS();
	const testing::UnitTest *tests = testing::UnitTest::GetInstance();
	bool all_skipped = tests->skipped_test_count() && !tests->successful_test_count();

	return !failed && all_skipped ? VS_SKIPPED : failed;
}
