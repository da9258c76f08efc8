// A name exists under the preload just when it does without, and is then still recorded.
#include "tests/interpose/recorded.hpp"

using vs::Strings;

class Names : public testing::Test
{
      protected:
	void SetUp() override
	{
		job.dir.must("ln -s " + vs::built(VS_PRIVATE_DIR "/libverbscope-preload.so") +
			     " preload.so; ln -s " + vs::built("programs/mock/libibverbs.so.1") +
			     " .\n"
			     "{ printf '#define NAMES(X)'; nm -D --defined-only preload.so |"
			     " awk '$2 == \"T\" && $3 ~ /^(P?MP?I|ibv_|rdma_|ompi_|"
			     "uc[pt]_|fi_|mlx5dv_|p?nccl)/"
			     " {sub(/@.*/, \"\", $3); printf \" X(%s)\", $3}'; echo; } >names.h");
		for (const char *name : { "MPI_Bcast_c", "PMPI_Isendrecv", "PMIx_Abort",
					  "rdma_connect", "ibv_reg_mr_ex", "ibv_reg_buf_mr",
					  "MPIR_Err_return_comm", "ompi_errhandler_invoke" })
			ASSERT_TRUE(vs::contains(job.dir.read("names.h"), name)) << name;
		library("libsmall.so", "small_mpi.c");
	}

	static std::string source(const std::string &name)
	{
		return " " + vs::source("tests/interpose/names/" + name) + " ";
	}

	void build(const std::string &arguments) const
	{
		job.dir.must(
			"cc -D_GNU_SOURCE -include names.h -L. -Wl,--no-as-needed,-rpath,$PWD " +
			arguments + " -ldl");
	}

	void library(const std::string &name, const std::string &file,
		     const std::string &options = "") const
	{
		build("-shared -fPIC -o " + name + source(file) + options);
	}

	void program(const std::string &options = "") const
	{
		build("-o steps" + source("steps.c") + options);
	}

	// Returns the output, which must be the same.
	std::string unchanged(const std::string &steps) const
	{
		vs::Result plain = job.dir.must("./steps " + steps);
		vs::Result hooked = job.dir.must("ASAN_OPTIONS=verify_asan_link_order=0 "
						 "LD_PRELOAD=./preload.so ./steps " +
						 steps);

		EXPECT_NE(plain.out, "");
		EXPECT_TRUE(hooked.out == plain.out) << steps << "\nplain:\n"
						     << plain.out << "preloaded:\n"
						     << hooked.out.substr(0, 1000);
		EXPECT_EQ(hooked.err, plain.err);
		return plain.out;
	}

	void expect_recorded(const std::string &steps)
	{
		job.record("./steps " + steps);
		EXPECT_EQ(job.table("mpi_enter", "function"), Strings{ "MPI_Init" }) << steps;
	}

	const std::string SOME = " -lsmall -l:libibverbs.so.1 ";
	vs::Recorded job;
};

TEST_F(Names, InAProgram)
{
	for (std::string form : { "-fPIE -pie -Wl,-z,now", "-fPIE -pie -Wl,-z,lazy",
				  "-fPIC -no-pie", "-fno-PIE -no-pie" }) {
		SCOPED_TRACE(form);
		program(source("probe.c") + form);
		EXPECT_EQ(unchanged(""), "probe\n");
		program(source("probe.c") + form + SOME);
		EXPECT_TRUE(vs::contains(unchanged(""), "weak MPI_Init\n"));
	}
}

// Such a library is bound before the preload is, and its constructor runs first too.
TEST_F(Names, InALibraryThatTheProgramStartsWith)
{
	for (std::string form : { "-Wl,-z,now,-z,relro", "-Wl,-z,lazy,-z,norelro" }) {
		SCOPED_TRACE(form);
		library("libprobe.so", "probe.c", form);
		program("-lprobe");
		EXPECT_EQ(unchanged(""), "probe\n");
		program("-lprobe" + SOME);
		EXPECT_TRUE(vs::contains(unchanged(""), "versioned ibv_create_qp\n"));
	}
}

TEST_F(Names, InAPlugIn)
{
	library("alone.so", "probe.c");
	library("linked.so", "probe.c", SOME);
	program();
	for (std::string mode : { "now", "lazy", "global" }) {
		EXPECT_EQ(unchanged(mode + " ./alone.so"), "probe\n");
		EXPECT_TRUE(vs::contains(unchanged("global libsmall.so " + mode + " ./alone.so"),
					 "weak MPI_Init\n"));
		EXPECT_TRUE(vs::contains(unchanged(mode + " ./linked.so"), "weak MPI_Init\n"));
	}
}

TEST_F(Names, OfALocalLibraryAreNotInTheGlobalScope)
{
	program(source("probe.c"));
	EXPECT_EQ(unchanged("now libsmall.so now ./libibverbs.so.1 probe"), "probe\nprobe\n");
	EXPECT_TRUE(vs::contains(unchanged("now libsmall.so global libsmall.so probe"),
				 "default MPI_Init\n"));
}

TEST_F(Names, GoWithTheirLibrary)
{
	library("alone.so", "probe.c");
	library("broken.so", "caller.c", "-DFUNCTION=nowhere -lsmall");
	program(source("probe.c"));
	for (std::string gone : { "global libsmall.so close", "refused ./broken.so" })
		for (std::string question : { " probe", " now ./alone.so" })
			EXPECT_FALSE(vs::contains(unchanged(gone + question), "MPI_Init"));
}

TEST_F(Names, APlugInThatNeedsAMissingOneIsRefused)
{
	library("newer.so", "caller.c", "-DFUNCTION=MPI_Session_init -lsmall");
	program();
	EXPECT_TRUE(vs::contains(unchanged("refused ./newer.so"), "MPI_Session_init"));
}

TEST_F(Names, OfNewerVerbsAreMissingBesideAnOlderLibrary)
{
	library("libolder.so", "small_mpi.c",
		"-DMPI_Init=ibv_reg_mr -Wl,--version-script=" +
			vs::source("interpose/versions.map"));
	program(source("probe.c") + "-lolder");
	std::string found = unchanged("");

	EXPECT_TRUE(vs::contains(found, "weak ibv_reg_mr\n"));
	EXPECT_FALSE(vs::contains(found, "ibv_reg_mr_ex") || vs::contains(found, "ibv_reg_buf_mr"));
}

TEST_F(Names, UnderSanitizersThatWrapTheCLibrary)
{
	library("libprobe.so", "probe.c", "-Wl,-z,now");
	for (std::string form : { "", "-static-libasan" }) {
		program("-fsanitize=address -lprobe " + form);
		EXPECT_EQ(unchanged("probe"), "probe\nprobe\n");
	}
}

TEST_F(Names, InAProgramThatReadsTheLinkMap)
{
	library("alone.so", "probe.c");
	program("-DREADS_LINK_MAP -fno-PIE -no-pie");
	EXPECT_EQ(unchanged("now ./alone.so"), "probe\n");
}

TEST_F(Names, ThatComeLaterAreRecorded)
{
	program();
	expect_recorded("global libsmall.so call MPI_Init");
	expect_recorded("global libsmall.so close global libsmall.so call MPI_Init");
	for (std::string form : { "-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt" }) {
		SCOPED_TRACE(form);
		library("caller.so", "caller.c", form + " -lsmall");
		expect_recorded("lazy ./caller.so");
	}
}

TEST_F(Names, AreRecordedWhateverTheToolchain)
{
	library("caller.so", "caller.c", "-lsmall");
	program("-pg -rdynamic");
	expect_recorded("now ./caller.so");
	program();
	library("libsmall.so", "small_mpi.c", "-nostartfiles -Wl,--hash-style=sysv");
	expect_recorded("now ./caller.so");
	expect_recorded("global libsmall.so call MPI_Init");
}
