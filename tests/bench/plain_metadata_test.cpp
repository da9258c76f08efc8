// Readers give babeltrace a plain form of the metadata, in $TMPDIR. Without that folder they give
// it the trace as it is, which makes a witness.
#include "tests/bench/forged.hpp"

#include <set>

static void expect_same_events(const vs::Scratch &dir, const std::string &event)
{
	const std::string command = " verbscope replay --json t";
	const std::string plain = dir.must("mkdir tmp; TMPDIR=tmp" + command).out;

	EXPECT_TRUE(vs::contains(plain, event));
	EXPECT_TRUE(plain == dir.must("TMPDIR=absent" + command).out);
	EXPECT_EQ(dir.must("ls -A tmp").out, "");
}

TEST(PlainMetadata, GivesTheSameEventsOfARealJob)
{
	vs::Scratch dir;

	dir.must("verbscope-mpicc -g " + vs::source("tests/cases/mpi/ok_accesses_share_window.c") +
		 " -o job && verbscope-mpirun -n 3 --trace t ./job");
	expect_same_events(dir, "\"mpi_access\"");
}

TEST(PlainMetadata, GivesTheSameEventsOfSeveralHosts)
{
	vs::Scratch dir;

	vs::forge(dir, "12 6 5000 misconnected ahead");
	expect_same_events(dir, "IBV_WC_RETRY_EXC_ERR");
}

// LTTng's order of its rules is drawn from the second in which it starts.
TEST(PlainMetadata, IsOfFewKindsAsHostsNumberTheirEventsAlike)
{
	std::set<std::string> numberings;
	vs::Scratch dir;

	for (const std::string trace : { "a", "b", "c" })
		numberings.insert(
			dir.must("sleep 1; verbscope record -o " + trace +
				 " -- true; babeltrace2 -o ctf-metadata " + trace +
				 "/job/events-1/ust/uid/*/* | grep -A 1 'name = \"verbscope:'"
				 " | grep -v '^--' | paste - - | sort")
				.out);
	EXPECT_TRUE(vs::contains(*numberings.begin(), "post_send"));
	EXPECT_LE(numberings.size(), 2U);
}

// With 7 files there is room for the set-up's links, and with 11 for one of the two stripes' too.
TEST(PlainMetadata, ThatFindsTooLittleRoomCostsNoEvent)
{
	vs::Scratch dir;

	vs::forge(dir, "4 1 800000 well");
	const std::string whole = dir.must("verbscope diagnose t").out;

	EXPECT_EQ(dir.run("ulimit -f 40; verbscope diagnose t").out, whole);
	for (const std::string files : { "7", "11" })
		EXPECT_EQ(dir.run("mkdir -p tmp; unshare -rm sh -c 'mount -t tmpfs -o nr_inodes=" +
				  files + " tmpfs tmp && TMPDIR=tmp verbscope diagnose t'")
				  .out,
			  whole);
}
