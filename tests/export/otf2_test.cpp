// The archives that `export --format otf2` writes, as otf2-print reads them.
#include "tests/export/traces.hpp"
#include "tests/stats/layer_jobs.hpp"
#include "tests/stats/window_job.hpp"

#include <sstream>

using namespace testing;
using Lines = std::vector<std::string>;

class Otf2 : public Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(vs::missing_program("otf2-print"));
	}

	// Also checks that each location's regions nest, and that its times do not fall.
	void convert(const std::string &arguments)
	{
		EXPECT_EQ(
			dir.must("rm -rf o; verbscope export --format otf2 -o o/ " + arguments).out,
			"o/traces.otf2\n");
		vs::Result result = dir.must("otf2-print -Werror -A o/traces.otf2 >all");

		EXPECT_EQ(result.err, "");
		EXPECT_THAT(dir.read("all"), Not(HasSubstr("INVALID")));
		EXPECT_EQ(dir.must(R"(awk '$1 == "ENTER" { open[$2, ++depth[$2]] = $NF }
			$1 == "LEAVE" && open[$2, depth[$2]--] != $NF { print }
			/^(ENTER|LEAVE|MPI_)/ { if ($3 < time[$2]) print; time[$2] = $3 }
			END { for (each in depth) if (depth[each]) print "open on", each }' all)")
				  .out,
			  "");
	}

	// The records that match, without their times, references, labels and requests.
	Lines records(const std::string &pattern)
	{
		std::istringstream text(dir.must("sed -En '/^" + pattern +
						 R"(/ { s/^([A-Z_]+) +([0-9]+) +[0-9]+ +/\1 \2 /
				s/ <[0-9]+>//g; s/,? Request: [0-9]+//; s/[A-Za-z]+: //g
				s/the communicator from (MPI_[A-Za-z_]+)[^"]*/\1/; s/"//g; s/ +$//; p }' all)")
						.out);
		Lines lines;

		for (std::string line; std::getline(text, line);)
			lines.push_back(line);
		return lines;
	}

	vs::Scratch dir;
};

TEST_F(Otf2, HasEveryMessageAndCollective)
{
	ASSERT_EQ(vs::record_sampler(dir, 4, "all").status, 0);
	convert("t");
	EXPECT_THAT(records("MPI_I?SEND "),
		    UnorderedElementsAre("MPI_SEND 0 1 (rank 1), MPI_COMM_WORLD, 1, 4",
					 "MPI_ISEND 0 1 (rank 1), MPI_COMM_WORLD, 2, 8",
					 "MPI_ISEND 0 1 (rank 1), MPI_COMM_WORLD, 3, 12",
					 "MPI_ISEND 0 1 (rank 1), MPI_COMM_WORLD, 4, 16",
					 "MPI_SEND 2 3 (rank 3), MPI_COMM_WORLD, 5, 20",
					 "MPI_SEND 3 2 (rank 2), MPI_COMM_WORLD, 5, 20",
					 "MPI_SEND 3 1 (rank 1), MPI_Comm_split, 6, 24",
					 "MPI_SEND 1 0 (rank 2), MPI_Intercomm_create, 7, 28"));
	EXPECT_THAT(records("MPI_I?RECV "),
		    UnorderedElementsAre("MPI_RECV 1 0 (rank 0), MPI_COMM_WORLD, 1, 4",
					 "MPI_IRECV 1 0 (rank 0), MPI_COMM_WORLD, 2, 8",
					 "MPI_RECV 1 0 (rank 0), MPI_COMM_WORLD, 3, 12",
					 "MPI_RECV 1 0 (rank 0), MPI_COMM_WORLD, 4, 16",
					 "MPI_RECV 3 2 (rank 2), MPI_COMM_WORLD, 5, 20",
					 "MPI_RECV 2 3 (rank 3), MPI_COMM_WORLD, 5, 20",
					 "MPI_RECV 1 0 (rank 3), MPI_Comm_split, 6, 24",
					 "MPI_RECV 2 1 (rank 1), MPI_Intercomm_create, 7, 28"));
	EXPECT_THAT(records("MPI_ISEND_COMPLETE"), SizeIs(3));
	EXPECT_THAT(records("MPI_(IRECV_REQUEST|REQUEST_CANCELLED)"),
		    ElementsAre("MPI_IRECV_REQUEST 1", "MPI_IRECV_REQUEST 1",
				"MPI_REQUEST_CANCELLED 1"));
	EXPECT_THAT(records("MPI_COLLECTIVE_BEGIN"), SizeIs(4 * 9));
	EXPECT_THAT(
		records("MPI_COLLECTIVE_END +1 "),
		ElementsAre("MPI_COLLECTIVE_END 1 BCAST, MPI_COMM_WORLD, 2 (rank 2), 0, 12",
			    "MPI_COLLECTIVE_END 1 REDUCE, MPI_COMM_WORLD, 1 (rank 1), 8, 8",
			    "MPI_COLLECTIVE_END 1 GATHERV, MPI_COMM_WORLD, 0 (rank 0), 8, 0",
			    "MPI_COLLECTIVE_END 1 SCATTER, MPI_COMM_WORLD, 3 (rank 3), 0, 8",
			    "MPI_COLLECTIVE_END 1 ALLTOALL, MPI_COMM_WORLD, NONE, 16, 16",
			    "MPI_COLLECTIVE_END 1 REDUCE_SCATTER, MPI_COMM_WORLD, NONE, 40, 8",
			    "MPI_COLLECTIVE_END 1 CREATE_HANDLE, MPI_COMM_WORLD, NONE, 0, 0",
			    "MPI_COLLECTIVE_END 1 CREATE_HANDLE, MPI_Comm_split, 0 (rank 3), 0, 0",
			    "MPI_COLLECTIVE_END 1 BARRIER, MPI_COMM_WORLD, NONE, 0, 0"));
	EXPECT_THAT(records("MPI_COLLECTIVE_END"),
		    IsSupersetOf(
			    { "MPI_COLLECTIVE_END 2 BCAST, MPI_COMM_WORLD, 2 (rank 2), 12, 0",
			      "MPI_COLLECTIVE_END 0 REDUCE, MPI_COMM_WORLD, 1 (rank 1), 8, 0",
			      "MPI_COLLECTIVE_END 0 GATHERV, MPI_COMM_WORLD, 0 (rank 0), 4, 40",
			      "MPI_COLLECTIVE_END 3 SCATTER, MPI_COMM_WORLD, 3 (rank 3), 32, 8" }));
	EXPECT_THAT(records("NON_BLOCKING_COLLECTIVE_[A-Z]+ +2 "),
		    ElementsAre("NON_BLOCKING_COLLECTIVE_REQUEST 2",
				"NON_BLOCKING_COLLECTIVE_COMPLETE 2 ALLREDUCE, MPI_COMM_WORLD, "
				"NONE, 20, 20"));
	EXPECT_THAT(dir.read("all"), HasSubstr("\"sampler.c:"));
}

TEST_F(Otf2, KeepsALongRunWhole)
{
	// Each location fills many blocks of the spool, and more than one of libotf2's chunks.
	ASSERT_EQ(vs::record_sampler(dir, 2, "rounds 2000").status, 0);
	convert("t");
	EXPECT_EQ(dir.must("find o -name '*.evt' -size +256k | wc -l").out, "2\n");
	EXPECT_THAT(records("MPI_SEND +0 "),
		    AllOf(SizeIs(2000), Each("MPI_SEND 0 1 (rank 1), MPI_COMM_WORLD, 0, 4")));
	EXPECT_THAT(records("MPI_RECV +1 "), SizeIs(2000));
}

TEST_F(Otf2, WritesMoreLocationsThanItMayOpenFiles)
{
	ASSERT_EQ(vs::record_sampler(dir, 1, "threads 300").status, 0);
	dir.must("ulimit -n 64; verbscope export --format otf2 -o few t");
	convert("t");
	EXPECT_THAT(records("LOCATION "), SizeIs(Ge(301)));
	EXPECT_THAT(records("MPI_RECV "), SizeIs(300));
	dir.must("diff -r few/traces o/traces && cmp few/traces.def o/traces.def");
}

TEST_F(Otf2, EndsTheCallsOfAHungJob)
{
	vs::unpack_traces(dir);
	convert("wrong-tag");
	EXPECT_THAT(
		records(" +ADDITIONAL.*never returned"),
		SizeIs(vs::Json::parse(
			       dir.must("verbscope replay --json --at end wrong-tag").out)["ranks"]
			       .size()));
	convert("--from " + std::to_string(vs::in_the_hang(dir)) + " wrong-tag");
	EXPECT_THAT(records("ENTER.*MPI_Waitall"), Not(IsEmpty()));
	EXPECT_THAT(records("(MPI_|ENTER.*MPI_Init)"), IsEmpty());
}

TEST_F(Otf2, KeepsThePlaceOfARankWhoseTraceIsMissing)
{
	vs::unpack_traces(dir);
	dir.must("rm -r wrong-tag/job/ust/pid/*-" +
		 dir.replay("wrong-tag", "--rank 1").at(0)["pid"].dump() + "-*");
	convert("wrong-tag");
	EXPECT_THAT(records("MPI_ISEND +0 "), Contains(HasSubstr("1 (rank 1 (not seen))")));
	EXPECT_THAT(records("MPI_ISEND +2 "), Not(IsEmpty()));
}

TEST_F(Otf2, ShowsVerbsAndGaps)
{
	vs::unpack_traces(dir);
	convert("rping");
	EXPECT_THAT(records("ENTER.*ibv_post_send"),
		    SizeIs(vs::named(dir.replay("rping"), "post_send").size()));
	EXPECT_THAT(records(" +ADDITIONAL.*IBV_WR_RDMA_READ.*qp.*bytes"), SizeIs(5));
	ASSERT_EQ(vs::record_sampler(dir, 1, "rounds 5000", "--ring 128K").status, 0);
	convert("t");
	EXPECT_THAT(records("MEASUREMENT_ON_OFF"),
		    IsSupersetOf({ EndsWith("OFF"), EndsWith("ON") }));
}

TEST_F(Otf2, KeepsNamesAsText)
{
	vs::unpack_traces(dir);
	vs::spoil_host_name(dir);
	convert("wrong-qpn");
	EXPECT_THAT(dir.read("all"), HasSubstr(vs::SPOILT_HOST));
	EXPECT_EQ(dir.read("all").find_first_of("\x1b\xff"), std::string::npos);
}

TEST_F(Otf2, HasUcxsPostsWithinTheirMpiCallsAndEachMessageOnce)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::record_mpi_over_ucx(dir);
	convert("t");
	EXPECT_THAT(records("MPI_I?SEND "), SizeIs(50));
	EXPECT_EQ(dir.must(R"(awk '$2 == 0 && /"MPI_Isend"/ { inside = $1 == "ENTER" }
		inside && $1 == "ENTER" && $2 == 0 && /"ucp_tag_send_nbx"/ { getline; sends += /"peer".* 1\)/ }
		END { print sends }' all)")
			  .out,
		  "24\n");
	EXPECT_THAT(dir.must("grep -A1 'ENTER.*\"arrival\"' all").out, HasSubstr("\"tcp\""));
}

TEST_F(Otf2, HasNcclsCallsAsRegions)
{
	vs::record_nccl(dir);
	convert("t");
	EXPECT_EQ(dir.must("grep -A1 'ENTER.*\"ncclAllReduce\"' all | grep -c '\"bytes\".* 4096)'")
			  .out,
		  "6\n");
	EXPECT_THAT(records("ENTER.*ncclAllReduce"), SizeIs(6));
}

TEST_F(Otf2, HasWindowsLocksAndFiles)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	ASSERT_EQ(vs::record_windows(dir).status, 0);
	convert("t");
	dir.must(R"(sed -Ei 's/"the (window|file) from [^"]*"/\1/; s/, Matching[^,]*$//
		s/Bytes Request:/Bytes/' all)");
	EXPECT_THAT(records("COMM "), SizeIs(1 + 3));
	EXPECT_THAT(records("RMA_WIN "), ElementsAre(HasSubstr("window, MPI_COMM_WORLD")));
	EXPECT_THAT(records("IO_HANDLE "), ElementsAre(HasSubstr("MPI_COMM_WORLD")));
	EXPECT_THAT(records("RMA_(PUT|GET|ATOMIC) "),
		    UnorderedElementsAre(
			    "RMA_PUT 0 window, 1 (rank 1), 16", "RMA_GET 1 window, 2 (rank 2), 8",
			    "RMA_ATOMIC 1 window, 0 (rank 0), ACCUMULATE, 12, 0",
			    "RMA_ATOMIC 2 window, 0 (rank 0), ACCUMULATE, 12, 0",
			    "RMA_ATOMIC 2 window, 0 (rank 0), FETCH_AND_ACCUMULATE, 4, 4",
			    "RMA_PUT 1 window, 2 (rank 2), 20"));
	EXPECT_THAT(records("RMA_OP_COMPLETE_NON_BLOCKING"), SizeIs(6));
	EXPECT_THAT(records("RMA_OP_COMPLETE_REMOTE"), SizeIs(5));
	EXPECT_THAT(records("RMA_[A-Z]+_LOCK +2 "),
		    ElementsAre("RMA_REQUEST_LOCK 2 window, 0 (rank 0), 0, EXCLUSIVE",
				"RMA_ACQUIRE_LOCK 2 window, 0 (rank 0), 0, EXCLUSIVE",
				"RMA_RELEASE_LOCK 2 window, 0 (rank 0), 0"));
	EXPECT_THAT(records("RMA_GROUP_SYNC"), SizeIs(3 * 2));
	EXPECT_THAT(records("RMA_COLLECTIVE_BEGIN"), SizeIs(3 * 4));
	EXPECT_THAT(records("RMA_(WIN_[A-Z]+|COLLECTIVE_END) +0 "),
		    ElementsAre("RMA_WIN_CREATE 0 window", HasSubstr("CREATE_HANDLE"),
				HasSubstr("BARRIER"), HasSubstr("BARRIER"),
				"RMA_WIN_DESTROY 0 window", HasSubstr("DESTROY_HANDLE")));
	EXPECT_THAT(records("IO_(OPERATION_BEGIN|[A-Z]+_HANDLE) +0 "),
		    ElementsAre(StartsWith("IO_CREATE_HANDLE"),
				EndsWith("WRITE, Operation {COLLECTIVE}, Bytes 32"),
				EndsWith("READ, Operation {NON_BLOCKING, COLLECTIVE}, Bytes 8"),
				EndsWith("WRITE, Operation {NON_BLOCKING, COLLECTIVE}, Bytes 4"),
				EndsWith("READ, Operation NONE, Bytes 12"),
				"IO_DESTROY_HANDLE 0 file"));
	EXPECT_THAT(records("IO_OPERATION_COMPLETE"), SizeIs(3 * 3 + 1));

	// From within the file's life, and with the window gone.
	convert("--from $(verbscope replay t | awk '/MPI_File_read_at / { print $1; exit }') t");
	EXPECT_THAT(records("IO_PRE_CREATED"), SizeIs(1));
	EXPECT_THAT(records("(RMA_[A-Z]+_|IO_CREATE)"), IsEmpty());
}
