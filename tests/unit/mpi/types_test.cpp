// Type signatures of messages and collectives, and the collectives of windows and files.
#include "tests/unit/job.hpp"

extern "C" {
#include "tracepoints/mpi_types.h"
}

using namespace vs;

// The ids that describe() gives. PAIRS is (int, double), and SWAPPED is (double, int).
enum { INT = 1, UNSIGNED, FLOAT, LONG, DOUBLE, COMPLEX, BYTE, PAIRS, SWAPPED, BEGINS_WITH_INT };

static Job &describe(Job &job, int ranks)
{
	const std::string an_int = format("%d,4,1,", VS_BASIC_INT);
	const std::string a_double = format("%d,8,1,", VS_BASIC_DOUBLE);
	const int basics[][2] = { { VS_BASIC_INT, 4 },	  { VS_BASIC_UNSIGNED, 4 },
				  { VS_BASIC_FLOAT, 4 },  { VS_BASIC_LONG, 8 },
				  { VS_BASIC_DOUBLE, 8 }, { VS_BASIC_COMPLEX, 8 },
				  { VS_BASIC_BYTE, 1 } };

	for (int rank = 0; rank < ranks; rank++) {
		int id = INT;

		for (const auto &[basic, size] : basics)
			job.event(rank,
				  format("mpi_type type=%d basic=%d size=%d signature=%d,%d,1",
					 id++, basic, size, basic, size));
		job.event(rank,
			  format("mpi_type type=%d size=12 signature=", PAIRS) + an_int + a_double);
		job.event(rank, format("mpi_type type=%d size=12 signature=", SWAPPED) + a_double +
					an_int);
		job.event(rank,
			  format("mpi_type type=%d size=12 partial=1 signature=", BEGINS_WITH_INT) +
				  an_int);
	}
	return job;
}

static std::string of(int count, int type)
{
	const int sizes[] = { 4, 4, 4, 4, 8, 8, 8, 1, 12, 12, 12 };

	return format("count=%d type=%d type_size=%d ", count, type, sizes[type]);
}

static Job &exchange(Job &job, const std::string &sent, const std::string &received)
{
	return job.call(0, send(1, 0, sent)).call(1, recv(0, 0, received));
}

static std::string on_message(const std::string &sent, const std::string &received)
{
	Job job(2);

	return exchange(describe(job, 2), sent, received).finish().says();
}

static const std::string MISMATCH = "failed: type-mismatch 0,1";

TEST(Signature, OfAnotherRepresentationIsAFinding)
{
	EXPECT_EQ(on_message(of(4, INT), of(4, FLOAT)), MISMATCH);
	EXPECT_EQ(on_message(of(4, INT), of(4, LONG)), MISMATCH);
	EXPECT_EQ(on_message(of(2, PAIRS), of(2, SWAPPED)), MISMATCH);
	EXPECT_EQ(on_message(of(2, INT), of(1, PAIRS)), MISMATCH);
	EXPECT_EQ(on_message(of(1, DOUBLE), of(1, BEGINS_WITH_INT)), MISMATCH);
}

TEST(Signature, OfOneRepresentationIsNone)
{
	EXPECT_EQ(on_message(of(4, INT), of(4, UNSIGNED)), "healthy");
	EXPECT_EQ(on_message(of(2, COMPLEX), of(4, FLOAT)), "healthy");
	EXPECT_EQ(on_message(of(16, BYTE), of(2, DOUBLE)), "healthy");
	EXPECT_EQ(on_message(of(2, PAIRS), of(24, BYTE)), "healthy");
}

TEST(Signature, CountsOnlyAsFarAsItIsSentAndKnown)
{
	EXPECT_EQ(on_message(of(1, INT), of(5, PAIRS)), "healthy");
	EXPECT_EQ(on_message(of(0, INT), of(1, DOUBLE)), "healthy");
	EXPECT_EQ(on_message(of(2, PAIRS), of(2, BEGINS_WITH_INT)), "healthy");
	EXPECT_EQ(on_message(of(4, 0), of(4, FLOAT)), "healthy");
	EXPECT_EQ(on_message(of(4, INT) + "type=99", of(4, FLOAT)), "healthy");
}

TEST(TypeMismatch, SaysWhereAndHowOften)
{
	Job job(2);

	describe(job, 2);
	for (int i = 0; i < 3; i++)
		exchange(job, of(2, INT), of(1, PAIRS));
	EXPECT_EQ(job.finish().root("summary"),
		  "rank 0 sent MPI_INT, but rank 1 received it as MPI_DOUBLE, at byte 4 of the "
		  "message (3 messages)");
}

TEST(TypeMismatch, GivesWayToTruncation)
{
	Job job(2);
	Call receive = recv(0, 0, of(2, FLOAT));

	receive.result += " error=MPI_ERR_TRUNCATE";
	describe(job, 2).call(0, send(1, 0, of(2, DOUBLE)));
	job.block(1, receive).leave(1, "error=MPI_ERR_TRUNCATE");
	EXPECT_EQ(job.finish().says(), "failed: message-truncated 0,1");
}

TEST(TypeMismatch, FollowsAMatchedProbe)
{
	for (int type : { INT, FLOAT }) {
		Job job(2);

		describe(job, 2).call(0, send(1, 0, of(1, INT)));
		job.block(1, { recv(0, 0, "function=MPI_Mprobe count=0 op_id=7").event, "" });
		job.event(1, "mpi_done op=7 source=0").leave(1);
		job.block(1,
			  { recv(0, 0, of(1, type) + "function=MPI_Mrecv message=7 op_id=8").event,
			    "" });
		job.event(1, "mpi_done op=8 source=0").leave(1);
		EXPECT_EQ(job.finish().says(), type == INT ? "healthy" : MISMATCH);
	}
}

TEST(TypeMismatch, IsNotClaimedAcrossAGap)
{
	for (auto gap : { &Job::lose, &Job::drop }) {
		Job lost_send(2), lost_receive(2);

		(describe(lost_send, 2).*gap)(0, 2).call(
			0, send(1, 0, of(1, DOUBLE) + "channel_seq=2"));
		lost_send.call(1, { recv(0, 0, of(2, INT)).event, "source=0 channel_seq=1" });
		lost_send.call(1, { recv(0, 0, of(1, DOUBLE)).event, "source=0 channel_seq=2" });
		EXPECT_EQ(lost_send.finish().says(), "healthy");

		(describe(lost_receive, 2).*gap)(1, 3).call(1, other("MPI_Buffer_detach"));
		lost_receive.call(0, send(1, 0, of(2, INT) + "channel_seq=1"));
		lost_receive.call(0, send(1, 0, of(1, DOUBLE) + "channel_seq=2"));
		lost_receive.call(1, { recv(0, 0, of(1, DOUBLE)).event, "source=0 channel_seq=2" });
		EXPECT_EQ(lost_receive.finish().says(), "healthy");
	}
}

TEST(TypeMismatch, IsFoundAgainAfterARingHasWrapped)
{
	Job job(2);

	describe(job, 2).drop(0, 100).drop(1, 100);
	for (int number = 41; number <= 43; number++) {
		job.call(0, send(1, 0, of(1, INT) + format("channel_seq=%d", number)));
		job.call(1, { recv(0, 0, of(1, number == 43 ? FLOAT : INT)).event,
			      format("source=0 channel_seq=%d", number) });
	}
	EXPECT_EQ(job.finish().says(), MISMATCH);
}

TEST(TypeMismatch, IsNotClaimedOfThreads)
{
	Job job(2, true, true);

	describe(job, 2).block(0, send(1, 0, of(2, INT)));
	job.on_thread(0, 1).call(0, send(1, 0, of(1, DOUBLE))).on_thread(0, 0).leave(0);
	job.call(1, recv(0, 0, of(1, DOUBLE))).call(1, recv(0, 0, of(2, INT)));
	EXPECT_EQ(job.finish().says(), "healthy");
}

TEST(TypeMismatch, IsClaimedOfThreadsThatTakeTurns)
{
	Job job(2);

	describe(job, 2).call(0, send(1, 0, of(2, INT)));
	job.on_thread(0, 1).call(0, send(1, 0, of(1, DOUBLE))).on_thread(0, 0);
	job.call(1, recv(0, 0, of(2, INT))).call(1, recv(0, 0, of(2, INT)));
	EXPECT_EQ(job.finish().says(), "failed: type-mismatch 0,1");
}

TEST(TypeMismatch, IsNotClaimedBehindAWildcardThatNeverSaidWhatItTook)
{
	Job job(2);

	describe(job, 2).start(1, recv(ANY, 0, of(2, INT)));
	job.call(0, send(1, 0, of(2, INT)));
	exchange(job, of(1, DOUBLE), of(1, DOUBLE));
	EXPECT_FALSE(contains(job.finish().says(), "type-mismatch"));
}

TEST(TypeMismatch, SurvivesAbsurdDescriptions)
{
	for (const char *fields :
	     { "size=-8 signature=9,4,1", "size=4 signature=9,0,0", "size=4 signature=9,-4,-1",
	       "size=4 signature=999,4,1", "size=4 signature=9,4",
	       "size=4 signature=9,4611686018427387904,4611686018427387904",
	       "size=4 layout=9,4,1,0,99", "size=4 layout=9,4,1,0,1,-1,9223372036854775807" }) {
		Job job(2);

		describe(job, 2).event(0, format("mpi_type type=99 %s", fields));
		EXPECT_EQ(exchange(job, of(1, INT) + "type=99", of(1, FLOAT)).finish().says(),
			  "healthy")
			<< fields;
	}
}

static std::string sends(int type, int bytes = 8)
{
	return format("send_type=%d send_bytes=%d ", type, bytes);
}

static std::string takes(int type, int bytes = 8)
{
	return format("recv_type=%d recv_bytes=%d ", type, bytes);
}

// One call for each rank.
static std::string on_collective(const std::string &call, const std::vector<std::string> &fields)
{
	Job job((int)fields.size());

	describe(job, (int)fields.size());
	for (size_t rank = 0; rank < fields.size(); rank++)
		job.call((int)rank, collective(call, fields[rank]));
	return job.finish().says();
}

static const std::string BLAMES = "failed: collective-mismatch/datatype ";

TEST(CollectiveTypes, BlameTheMinorityOrBothSides)
{
	const std::string root = "root=1 ";

	EXPECT_EQ(on_collective("MPI_Allreduce", { sends(DOUBLE), sends(LONG), sends(DOUBLE) }),
		  BLAMES + "1");
	EXPECT_EQ(on_collective("MPI_Reduce", { root + sends(DOUBLE), root + sends(LONG) }),
		  BLAMES + "0,1");
	EXPECT_EQ(on_collective("MPI_Bcast",
				{ root + sends(INT), root + sends(FLOAT), root + sends(UNSIGNED) }),
		  BLAMES + "1");
}

TEST(CollectiveTypes, GiveWayToSizes)
{
	EXPECT_EQ(on_collective("MPI_Allreduce", { sends(DOUBLE), sends(INT, 4), sends(DOUBLE) }),
		  "failed: collective-mismatch/size 1");
}

TEST(CollectiveTypes, ARootMayContradictItself)
{
	const std::string root = "root=0 ";

	EXPECT_EQ(on_collective("MPI_Gather", { root + sends(INT) + takes(FLOAT), root + sends(INT),
						root + sends(INT) }),
		  BLAMES + "0");
	EXPECT_EQ(on_collective("MPI_Scatter",
				{ root + sends(INT), root + takes(INT), root + takes(FLOAT) }),
		  BLAMES + "2");
	EXPECT_EQ(on_collective("MPI_Allgather", { takes(INT), takes(INT), takes(FLOAT) }),
		  BLAMES + "2");
}

TEST(CollectiveTypes, CountOnlyBetweenThoseWhoExchangeData)
{
	const std::string root = "root=0 ";

	EXPECT_EQ(on_collective("MPI_Gather",
				{ root + takes(BYTE), root + sends(INT), root + sends(FLOAT) }),
		  "healthy");
	EXPECT_EQ(on_collective("MPI_Bcast",
				{ root + sends(BYTE), root + sends(INT), root + sends(FLOAT) }),
		  "healthy");
	EXPECT_EQ(on_collective("MPI_Allgather",
				{ sends(INT) + takes(BYTE), sends(FLOAT) + takes(BYTE) }),
		  "healthy");
	EXPECT_EQ(on_collective("MPI_Allreduce", { sends(INT, 0), sends(FLOAT, 0) }), "healthy");
}

TEST(CollectiveTypes, AreComparedByPeer)
{
	const std::string gathers = format("root=0 recv_sizes=8,0,8 recv_type=%d ", INT);
	const std::string sizes = "send_sizes=8,8 recv_sizes=8,8 ";
	const std::string first =
		sizes + format("send_types=%d,%d recv_types=%d,%d", INT, DOUBLE, INT, FLOAT);
	auto second = [&](int from_first) {
		return sizes +
		       format("send_types=%d,%d recv_types=%d,%d", FLOAT, INT, from_first, INT);
	};

	EXPECT_EQ(on_collective("MPI_Gatherv",
				{ gathers, "root=0 " + sends(FLOAT, 0), "root=0 " + sends(INT) }),
		  "healthy");
	EXPECT_EQ(on_collective("MPI_Gatherv",
				{ gathers, "root=0 " + sends(INT, 0), "root=0 " + sends(FLOAT) }),
		  BLAMES + "0,2");
	EXPECT_EQ(on_collective("MPI_Alltoallw", { first, second(DOUBLE) }), "healthy");
	EXPECT_EQ(on_collective("MPI_Alltoallw", { first, second(LONG) }), BLAMES + "0,1");
}

TEST(CollectiveTypes, OnAnIntercommunicatorGoFromGroupToGroup)
{
	for (int type : { INT, FLOAT }) {
		Job job(3);

		describe(job, 3);
		job.event(0, "mpi_comm comm=3 rank=0 members=0,2,1 remote=2,1,1");
		job.event(1, "mpi_comm comm=3 rank=1 members=0,2,1 remote=2,1,1");
		job.event(2, "mpi_comm comm=3 rank=0 members=2,1,1 remote=0,2,1");
		for (int rank : { 0, 1 })
			job.call(rank, collective("MPI_Allgather",
						  sends(INT) + takes(DOUBLE) + "comm=3"));
		job.call(2, collective("MPI_Allgather", sends(DOUBLE) + takes(type) + "comm=3"));
		EXPECT_EQ(job.finish().says(), type == INT ? "healthy" : BLAMES + "2");
	}
}

TEST(CollectiveTypes, AreNotComparedOnceTheMembersAreOutOfStep)
{
	Job job(2);

	describe(job, 2).call(0, collective("MPI_Bcast", sends(INT) + "root=0"));
	job.call(1, collective("MPI_Allreduce", sends(DOUBLE)));
	job.call(0, collective("MPI_Allreduce", sends(DOUBLE)));
	job.call(1, collective("MPI_Allreduce", sends(LONG)));
	EXPECT_EQ(job.finish().says(), "failed: collective-mismatch/operation 0,1");
}

// A window or file, with the id 3, of the first `members` ranks.
static Job &make(Job &job, const std::string &call, int members)
{
	for (int rank = 0; rank < members; rank++)
		job.event(rank, format("mpi_comm comm=3 function=%s rank=%d members=0,%d,1",
				       call.c_str(), rank, members));
	return job;
}

TEST(WindowCollectives, AgainstAnotherBlameTheSmallerSide)
{
	Job job(3);

	make(job, "MPI_Win_create", 3).block(0, collective("MPI_Win_fence", "comm=3"));
	job.block(1, collective("MPI_Barrier")).block(2, collective("MPI_Barrier")).time_out();
	EXPECT_EQ(job.says(), "hung: collective-mismatch/operation 0");
	EXPECT_TRUE(contains(job.root("summary"), "MPI_Win_fence on the window"));
}

TEST(WindowCollectives, CountOnlyTheMembersOfBoth)
{
	Job job(5);

	make(job, "MPI_File_open", 3);
	for (int rank = 0; rank < 5; rank++)
		job.block(rank, rank < 2 ? collective("MPI_File_write_all", "comm=3")
					 : collective("MPI_Barrier"));
	EXPECT_EQ(job.time_out().says(), "hung: collective-mismatch/operation 2");
}

TEST(WindowCollectives, AreNotBlamedForARankThatWaitsElsewhere)
{
	Job job(2);

	make(job, "MPI_File_open", 2).call(0, collective("MPI_File_write_all", "comm=3"));
	job.block(0, recv(1, 0)).block(1, collective("MPI_Barrier")).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
}

TEST(WindowCollectives, AreNotSaidToBeMissedInAGap)
{
	Job job(2);

	make(job, "MPI_Win_create", 2).block(0, collective("MPI_Win_fence", "comm=3"));
	job.lose(1, 2).block(1, collective("MPI_Barrier")).time_out();
	EXPECT_FALSE(contains(job.says(), "collective-mismatch"));
}
