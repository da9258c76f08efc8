// Pending operations that share memory, and the look-alikes that may.
#include "tests/unit/job.hpp"

using namespace vs;

namespace
{

enum { INT = 1, COLUMN, BUFFER = 0x10000 };

// Rank 0 has the types INT, and COLUMN of a matrix of 4 by 4.
class Typed : public Job
{
      public:
	explicit Typed(int count = 3) : Job(count)
	{
		const int basic = 9; // the row of MPI_INT

		event(0, format("mpi_type type=%d basic=%d size=4 extent=4 true_extent=4 "
				"signature=%d,4,1 layout=%d,4,1,0,0",
				INT, basic, basic, basic));
		event(0, format("mpi_type type=%d size=16 extent=52 true_extent=52 "
				"signature=%d,4,4 layout=%d,4,1,0,1,4,16",
				COLUMN, basic, basic));
	}

	Typed &end(int request, int source, const std::string &more = "")
	{
		wait(0, "MPI_Wait", { request });
		event(0, format("mpi_done op=%d source=%d ", request, source) + more).leave(0);
		return *this;
	}

	// Rank `from` sends so many ints, which complete the request.
	Typed &deliver(int request, int from, int count = 4)
	{
		call(from, send(0, 0, format("count=%d type_size=4", count)));
		return end(request, from);
	}
};

std::string ints(int offset, int site, int count = 4)
{
	return format("type=%d type_size=4 count=%d buffer=%d site=%d", INT, count, BUFFER + offset,
		      site);
}

std::string column(int index, int site)
{
	return format("type=%d type_size=16 count=1 buffer=%d site=%d", COLUMN, BUFFER + 4 * index,
		      site);
}

std::string two_receives(const std::string &first, const std::string &second, int other = 2,
			 int count = 4)
{
	Typed job;
	int a = job.start(0, recv(1, 0, first)), b = job.start(0, recv(other, 0, second));

	return job.deliver(a, 1, count).deliver(b, other, count).finish().says();
}

const std::string REUSED = "failed: buffer-reused 0";

TEST(Reuse, TwoReceivesMustNotShareAByte)
{
	EXPECT_EQ(two_receives(ints(0, 10), ints(0, 11)), REUSED);
	EXPECT_EQ(two_receives(ints(0, 10), ints(12, 11)), REUSED);
	EXPECT_EQ(two_receives(ints(0, 10), ints(16, 11)), "healthy");
}

TEST(Reuse, OneLineMayTakeAWindowFromOnePeerIntoOneBuffer)
{
	EXPECT_EQ(two_receives(ints(0, 10), ints(0, 10), 1), "healthy");
	EXPECT_EQ(two_receives(ints(0, 10), ints(0, 10), 2), REUSED);
	EXPECT_EQ(two_receives(ints(0, 10), ints(4, 10), 1), REUSED);
}

TEST(Reuse, ColumnsInterleave)
{
	EXPECT_EQ(two_receives(column(0, 10), column(1, 11)), "healthy");
	EXPECT_EQ(two_receives(column(1, 10), ints(16, 11)), REUSED);
}

TEST(Reuse, OnlyWhatWasReceivedCounts)
{
	EXPECT_EQ(two_receives(ints(0, 10, 100), ints(16, 11, 100)), "healthy");
	EXPECT_EQ(two_receives(ints(0, 10), ints(0, 11), 2, 0), "healthy");
}

TEST(Reuse, OldTracesHaveNoBuffers)
{
	EXPECT_EQ(two_receives("type_size=4 site=10", "type_size=4 site=11"), "healthy");
}

std::string beside_a_send(const Call &second, const std::string &ending = "")
{
	Typed job;
	int request = job.start(0, send(1, 0, ints(0, 10)));

	if (contains(second.event, "mpi_recv"))
		job.call(2, send(0, 0, "type_size=4")).call(0, second);
	else
		job.call(0, second).call(2, recv(0, 0, "type_size=4"));
	job.call(1, recv(0, 0, "type_size=4"));
	return job.end(request, 0, ending).finish().says();
}

TEST(Reuse, APendingSendsBufferMayOnlyBeRead)
{
	EXPECT_EQ(beside_a_send(send(2, 0, ints(0, 11))), "healthy");
	EXPECT_EQ(beside_a_send(recv(2, 0, ints(0, 11))), REUSED);
}

TEST(Reuse, ASendWhoseEndIsAGuessMayHaveBeenOver)
{
	EXPECT_EQ(beside_a_send(recv(2, 0, ints(0, 11)), "guessed=1"), "healthy");
}

TEST(Reuse, ALoopOverTagsIsNoBenchmark)
{
	Typed job;
	int a = job.start(0, recv(1, 0, ints(0, 10))), b = job.start(0, recv(1, 1, ints(0, 10)));

	job.deliver(a, 1).call(1, send(0, 1, "count=4 type_size=4"));
	EXPECT_EQ(job.end(b, 1, "tag=1").finish().says(), REUSED);
}

std::string send_after_receive(bool is_answered, bool is_taken_first = false)
{
	Typed job;
	int request = job.start(0, recv(1, 0, ints(0, 10)));

	if (!is_answered)
		job.call(1, send(0, 0, "type_size=4"));
	job.call(0, send(1, 0, ints(0, 11)));
	if (is_answered && !is_taken_first)
		job.call(1, send(0, 0, "type_size=4"));
	job.call(1, recv(0, 0, "type_size=4"));
	if (is_taken_first)
		job.call(1, send(0, 0, "type_size=4"));
	return job.end(request, 1).finish().says();
}

TEST(Reuse, PingPongInOneBufferIsAtMostAWarning)
{
	EXPECT_EQ(send_after_receive(true, true), "healthy");
	EXPECT_EQ(send_after_receive(true), "healthy: buffer-reused 0");
	EXPECT_EQ(send_after_receive(false), REUSED);
}

TEST(Reuse, ACancelledReceiveWroteNothing)
{
	Typed job;
	int a = job.start(0, recv(1, 0, ints(0, 10))), b = job.start(0, recv(2, 0, ints(0, 11)));

	job.wait(0, "MPI_Cancel", { a }).leave(0);
	EXPECT_EQ(job.deliver(b, 2).end(a, 1, "cancelled=1").finish().says(), "healthy");
}

TEST(Reuse, AReceiveMayHaveEndedInAGap)
{
	for (bool is_wrapped : { false, true }) {
		Typed job;

		job.start(0, recv(1, 0, ints(0, 10)));
		job.call(1, send(0, 0, "type_size=4"));
		is_wrapped ? job.drop(0, 3) : job.lose(0, 3);
		job.deliver(job.start(0, recv(2, 0, ints(0, 11))), 2);
		EXPECT_EQ(job.finish().says(), "healthy");
	}
}

TEST(Reuse, OneOverlapIsFoundAmongThousands)
{
	const int count = 5000;

	for (bool overlaps : { false, true }) {
		Typed job;
		std::vector<int> requests;

		requests.reserve(count + 1);
		for (int i = 0; i < count; i++)
			requests.push_back(
				job.start(0, recv(1, 0, ints(32 * (i * 7 % count), 10))));
		requests.push_back(job.start(0, recv(1, 0, ints(32 * 1234 + 16 - overlaps, 11))));
		for (int request : requests)
			job.deliver(request, 1);
		EXPECT_EQ(job.finish().says(), overlaps ? REUSED : "healthy");
	}
}

} // namespace
