// How a host's part of format 2 is read: writers, repeats, gaps and restated events.
#include "tests/harness/harness.hpp"

#include <climits>
#include <gmock/gmock.h>
#include <map>
#include <unistd.h>
#include <utility>

using std::to_string;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int RECORDER = 99;
constexpr long long SECOND = 1000000000;
static const std::string ONE_INT = " comm=1 count=1 type_size=4";

static const std::string HOST = [] {
	char name[HOST_NAME_MAX + 1] = "";

	gethostname(name, sizeof(name) - 1);
	return std::string(name);
}();

// A thread is named by its rank and its writer.
struct Thread {
	int rank, writer = 0;

	int pid() const
	{
		return 100 + rank;
	}
};

class Parts : public testing::Test
{
      protected:
	struct Written {
		long long seq, time;
		std::string text;
	};

	void SetUp() override
	{
		put({ RECORDER }, "record_start run=ours host=" + HOST + " rank=-1");
		for (int rank : { 0, 1 })
			start(rank, 1);
	}

	void start(int rank, int image)
	{
		std::string who = " rank=" + to_string(rank) + " ranks=2";

		seqs[{ rank, 0 }] = seqs[{ rank, 1 }] = 0;
		put({ rank }, "process_start run=ours host=" + HOST + " uses_mpi=1 pid=" +
				      to_string(100 + rank) + who + " image=" + to_string(image));
		put({ rank }, "mpi_init" + who);
		put({ rank }, "mpi_comm comm=1 members=0,2,1 rank=" + to_string(rank));
	}

	long long &seq_of(Thread thread)
	{
		return seqs[{ thread.rank, thread.writer }];
	}

	void write(const std::string &folder, long long time, Thread thread,
		   const std::string &event)
	{
		script += folder + " " + to_string(time) + " " + to_string(thread.pid()) + " " +
			  to_string(thread.writer) + " " + event + "\n";
	}

	// Into each of `folders`. A `tid` in the text stays.
	Written put(Thread thread, std::string event)
	{
		if (!vs::contains(event, " tid="))
			event += " tid=" + to_string(thread.pid() + 1000 * thread.writer);
		now += 1000;
		seq_of(thread)++;
		for (const std::string &folder : folders)
			write(folder, now, thread, event + " seq=" + to_string(seq_of(thread)));
		return { seq_of(thread), now, event };
	}

	Written enter(Thread thread, const std::string &event)
	{
		return put(thread, event + " call=" + to_string(seq_of(thread) + 1));
	}

	void leave(Thread thread, const Written &call)
	{
		put(thread, "mpi_exit call=" + to_string(call.seq));
	}

	Written block_in_recv(Thread thread, int tag = 0)
	{
		return enter(thread, "mpi_recv function=MPI_Recv peer=" +
					     to_string(1 - thread.rank) + " tag=" + to_string(tag) +
					     ONE_INT + " op_id=" + to_string(++ops));
	}

	// Its id is `ops`.
	Written request(Thread thread, const std::string &event)
	{
		Written call = enter(thread, event + ONE_INT + " op_id=" + to_string(++ops));

		leave(thread, call);
		call.text += " call=0";
		return call;
	}

	void chat(Thread thread)
	{
		leave(thread, enter(thread, "mpi_send function=MPI_Send peer=-2147483647" +
						    ONE_INT + " op_id=" + to_string(++ops)));
	}

	void restate(Thread by, const Written &first)
	{
		put(by, "restated first_seq=" + to_string(first.seq) +
				" first_ns=" + to_string(first.time));
		put(by, first.text);
	}

	void omit(const std::function<void()> &events)
	{
		std::vector<std::string> usual = std::exchange(folders, {});

		events();
		folders = usual;
	}

	void drop(const std::function<void()> &events)
	{
		omit(events);
		script += "dropped " + to_string(now) + "\n";
	}

	void forge()
	{
		dir.write("script", script);
		dir.must("verbscope record -o real -- true");
		dir.must("forged-script \"$(find real -name metadata | head -n 1)\" t <script");
	}

	// Ends the job as --hang-timeout does, and writes the trace `t`.
	void finish()
	{
		now += 30 * SECOND;
		put({ RECORDER }, "job_ending trigger=hang-timeout");
		for (int rank : { 0, 1 })
			put({ RECORDER },
			    "process_end status=15 pid=" + to_string(100 + rank) + " events=" +
				    to_string((seq_of({ rank, 0 }) + seq_of({ rank, 1 })) &
					      UINT32_MAX));
		put({ RECORDER }, "record_end");
		forge();
		verdict = dir.diagnose("t");
	}

	std::string finding() const
	{
		return verdict["findings"].size()
			       ? verdict["findings"].at(0)["kind"].str() + " " +
					 verdict["findings"].at(0)["confidence"].str()
			       : "none";
	}

	std::vector<long long> lost_and_dropped() const
	{
		return { verdict["coverage"]["events_lost"].num(),
			 verdict["coverage"]["events_before_ring"].num() };
	}

	std::vector<vs::Json> shown(const std::string &name, int rank) const
	{
		return vs::named(dir.replay("t"), name, rank);
	}

	vs::Scratch dir;
	vs::Json verdict = vs::Json::parse("{}");
	std::string script;
	std::vector<std::string> folders{ "events-1" };
	std::map<std::pair<int, int>, long long> seqs;
	long long now = SECOND;
	int ops = 5000;
};

TEST_F(Parts, WritersShareTheirProcessesNumbers)
{
	chat({ 0, 1 });
	Written listening = block_in_recv({ 0, 1 });
	int id = ops;

	chat({ 0 });
	put({ 0, 1 },
	    "mpi_done source=1 op=" + to_string(id) + " call=" + to_string(listening.seq));
	leave({ 0, 1 }, listening);
	finish();
	long long seq = 0, opener = shown("mpi_recv", 0).at(0)["seq"].num();

	for (const vs::Json &event : dir.replay("t", "--rank 0"))
		EXPECT_EQ(event["seq"].num(), ++seq);
	EXPECT_EQ(seq, 10);
	EXPECT_EQ(shown("mpi_done", 0).at(0)["fields"]["call"].num(), opener);
	EXPECT_EQ(shown("mpi_done", 0).at(0)["fields"]["op"].num(), opener);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 0));
}

TEST_F(Parts, AWaitNamesItsRequestsByTheirSeq)
{
	request({ 0 }, "mpi_recv function=MPI_Irecv peer=1");
	enter({ 0 }, "mpi_wait function=MPI_Wait ops=" + to_string(ops));
	block_in_recv({ 1 });
	finish();
	EXPECT_THAT(shown("mpi_wait", 0).at(0)["fields"]["ops"].nums(),
		    ElementsAre(shown("mpi_recv", 0).at(0)["seq"].num()));
	EXPECT_EQ(finding(), "deadlock proven");
}

TEST_F(Parts, WhatALaterDrainerRepeatsCountsOnce)
{
	write("events-2", SECOND + 2000, { 0 },
	      "process_start run=ours host=" + HOST + " pid=100 image=1 seq=1");
	folders = { "events-1", "events-2" };
	chat({ 0 });
	folders = { "events-2" };
	chat({ 0 });
	finish();
	EXPECT_EQ(shown("process_start", 0).size(), 1);
	EXPECT_EQ(shown("mpi_send", 0).size(), 2);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 0));
}

TEST_F(Parts, ARepeatWithASlightlyEarlierTimeMakesNoGap)
{
	chat({ 0 });
	write("tail-1", now - 5000, { 0 }, "mpi_exit tid=100 call=4 seq=5");
	finish();
	EXPECT_EQ(shown("mpi_send", 0).size(), 1);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 0));
}

TEST_F(Parts, AnExecStartsTheNumbersAnew)
{
	chat({ 0 });
	start(0, 2);
	chat({ 0 });
	finish();
	EXPECT_EQ(shown("process_start", 0).size(), 2);
	EXPECT_EQ(shown("mpi_send", 0).size(), 2);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 0));
}

TEST_F(Parts, NumbersMayWrap)
{
	// The first gap is more than half a turn.
	for (long long seq : { 3000000000LL, UINT32_MAX - 5LL }) {
		drop([&] {
			seq_of({ 0 }) = seq;
			now += 1000 * SECOND;
		});
		put({ 0 }, "mpi_polling");
	}
	chat({ 0 });
	chat({ 0 });
	put({ 0 }, "mpi_polling");
	chat({ 0 });
	finish();
	EXPECT_EQ(shown("mpi_send", 0).size(), 3);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, UINT32_MAX - 9LL));
}

TEST_F(Parts, AProcessWithoutItsStartIsABlindSpot)
{
	seq_of({ 7 }) = 3;
	chat({ 7 });
	chat({ 0 });
	finish();
	EXPECT_EQ(finding(), "unexplained unexplained");
	EXPECT_THAT(verdict["coverage"]["blind_spots"].dump(),
		    HasSubstr("beginning of process 107"));
}

TEST_F(Parts, OnlyAGapFromBeforeTheDropIsNoLoss)
{
	drop([&] { chat({ 0 }); });
	chat({ 0 });
	omit([&] {
		chat({ 0 });
		chat({ 0 });
	});
	chat({ 0 });
	finish();
	EXPECT_THAT(lost_and_dropped(), ElementsAre(4, 2));
}

TEST_F(Parts, LostSetUpIsALossWheneverItWas)
{
	write("events-1", now + 1, { 0 }, "setup_lost bytes=100");
	drop([&] { chat({ 0 }); });
	chat({ 0 });
	finish();
	EXPECT_THAT(lost_and_dropped(), ElementsAre(2, 0));
}

TEST_F(Parts, AnErrorBetweenGapsStaysAndACopyWithoutItsMarkerGoes)
{
	Written old;

	omit([&] { old = request({ 0 }, "mpi_recv function=MPI_Irecv peer=1"); });
	folders = { "tail-1" };
	put({ 0 }, "completion cq=1 status=IBV_WC_RETRY_EXC_ERR");
	folders = { "events-1" };
	drop([&] { put({ 0 }, "restated first_seq=4"); });
	put({ 0 }, old.text);
	finish();
	EXPECT_EQ(shown("completion", 0).size(), 1);
	EXPECT_EQ(shown("mpi_recv", 0).size(), 0);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 4));
}

TEST_F(Parts, ADeadlockAfterTheDropIsProven)
{
	drop([&] {
		chat({ 0 });
		chat({ 1 });
	});
	for (int rank : { 0, 1 })
		leave({ rank },
		      enter({ rank }, "mpi_send function=MPI_Send channel_seq=1 peer=" +
					      to_string(1 - rank) + ONE_INT + " op_id=1"));
	for (int rank : { 0, 1 }) {
		Written call = block_in_recv({ rank });

		put({ rank }, "mpi_done channel_seq=1 source=" + to_string(1 - rank) +
				      " op=" + to_string(ops) + " call=" + to_string(call.seq));
		leave({ rank }, call);
	}
	block_in_recv({ 0 });
	block_in_recv({ 1 });
	finish();
	EXPECT_EQ(finding(), "deadlock proven");
}

TEST_F(Parts, ARestatedEventIsShownOnlyWhereItIsNews)
{
	Written old, seen, wait;

	drop([&] {
		old = request({ 0 }, "mpi_recv function=MPI_Irecv peer=1");
		wait = enter({ 0 }, "mpi_wait function=MPI_Wait ops=" + to_string(ops));
	});
	seen = block_in_recv({ 1 });
	for (int turn = 0; turn < 3; turn++) {
		restate({ 0 }, wait);
		restate({ 0 }, old);
		restate({ 1 }, seen);
	}
	finish();
	EXPECT_EQ(shown("mpi_wait", 0).size(), 1);
	EXPECT_EQ(shown("mpi_recv", 0).size(), 1);
	EXPECT_EQ(shown("mpi_recv", 1).size(), 1);
	EXPECT_EQ(verdict["coverage"]["events"].num(), dir.replay("t").size() - 1)
		<< "one marker shows the gap";
	EXPECT_THAT(finding(), HasSubstr("deadlock"));
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 3));
}

TEST_F(Parts, RestatedReceivesKeepTheirOrderOfPosting)
{
	Written first, second;

	drop([&] {
		first = request({ 0 }, "mpi_recv function=MPI_Irecv peer=1");
		second = request({ 0 }, "mpi_recv function=MPI_Irecv peer=1");
	});
	restate({ 0 }, second);
	restate({ 0 }, first);
	request({ 1 }, "mpi_send function=MPI_Isend peer=0 channel_seq=1");
	request({ 1 }, "mpi_send function=MPI_Isend peer=0 channel_seq=2");
	put({ 0 }, "mpi_done source=1 channel_seq=1 op=5001");
	finish();
	EXPECT_EQ(shown("mpi_done", 0).at(0)["send"]["seq"].num(),
		  shown("mpi_send", 1).at(0)["seq"].num());
}

TEST_F(Parts, ASendFromBeforeAGapIsNotSentTwice)
{
	Written send = request({ 1 }, "mpi_send function=MPI_Isend peer=0 channel_seq=1");

	drop([&] { chat({ 1 }); });
	restate({ 1 }, send);
	request({ 1 }, "mpi_send function=MPI_Isend peer=0 channel_seq=2");
	for (int number : { 1, 2 }) {
		request({ 0 }, "mpi_recv function=MPI_Irecv peer=1");
		put({ 0 },
		    "mpi_done source=1 channel_seq=" + to_string(number) + " op=" + to_string(ops));
	}
	finish();
	EXPECT_EQ(shown("mpi_done", 0).at(1)["send"]["seq"].num(),
		  shown("mpi_send", 1).back()["seq"].num());
}

TEST_F(Parts, AGapInOneWriterLeavesAnotherInItsCall)
{
	Written listening = block_in_recv({ 0, 1 }, 9);
	int id = ops;

	drop([&] { chat({ 0 }); });
	chat({ 0 });
	request({ 1 }, "mpi_send function=MPI_Isend peer=0 tag=9 channel_seq=1");
	put({ 0, 1 }, "mpi_done source=1 tag=9 channel_seq=1 op=" + to_string(id) +
			      " call=" + to_string(listening.seq));
	finish();
	EXPECT_EQ(shown("mpi_done", 0).at(0)["mpi_call"].str(), "MPI_Recv");
	EXPECT_EQ(shown("mpi_done", 0).at(0)["send"]["rank"].num(), 1);
}

TEST_F(Parts, OneThreadMayRestateAnothersCall)
{
	Written listening, own;

	drop([&] {
		listening = block_in_recv({ 0, 1 }, 9);
		chat({ 0 });
	});
	own = block_in_recv({ 0 });
	restate({ 0 }, listening);
	restate({ 0 }, listening);
	leave({ 0 }, own);
	leave({ 0, 1 }, listening);
	restate({ 0 }, listening);
	finish();
	EXPECT_EQ(shown("mpi_recv", 0).size(), 2);
	for (const vs::Json &exit : shown("mpi_exit", 0))
		EXPECT_EQ(exit["mpi_call"].dump(), "\"MPI_Recv\"");
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 3));
}

TEST_F(Parts, AnIdleWritersOldGapCostsNoRequests)
{
	drop([&] {
		put({ 0, 1 }, "cq_polling cq=1");
		chat({ 0 });
	});
	request({ 0 }, "mpi_recv function=MPI_Irecv peer=1");
	put({ 0, 1 }, "cq_polling cq=1");
	enter({ 0 }, "mpi_wait function=MPI_Wait ops=" + to_string(ops));
	block_in_recv({ 1 });
	finish();
	EXPECT_THAT(finding(), HasSubstr("deadlock"));
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 3));
}

TEST_F(Parts, ALiveHostThatLagsIsJudgedOnlyAsFarAsItHasGot)
{
	chat({ 0 });
	const long long drained = now;

	chat({ 0 });
	omit([&] { chat({ 1 }); });
	script +=
		"heartbeat " + to_string(now + 60 * SECOND) + " " + to_string(drained) + " 101 5\n";
	forge();
	verdict =
		vs::Json::parse(dir.run("flock t/job/.recording verbscope diagnose --json t").out);
	EXPECT_EQ(verdict["outcome"].str(), "running");
	EXPECT_EQ(verdict["coverage"]["events"].num(), 9);
	EXPECT_THAT(lost_and_dropped(), ElementsAre(0, 0));
	EXPECT_THAT(verdict["coverage"]["blind_spots"].dump(), HasSubstr("its recorder lags"));
}
