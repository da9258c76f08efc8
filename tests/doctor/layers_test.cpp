// Which layers `doctor` says that a recording will see.
#include "tests/doctor/checkup.hpp"

using namespace testing;
using vs::one_like;
using vs::problems;

class Layers : public Test
{
      protected:
	std::string of(const std::string &program, const std::string &before = "")
	{
		checkup = vs::check_program(dir, program, before);
		return vs::layers_of(checkup["stacks"].at(0));
	}

	// made_up.c explains `options`.
	void make(const std::string &library, const std::string &options) const
	{
		dir.must("gcc -shared -fPIC " + vs::source("tests/doctor/made_up.c") + " -o " +
			 library + " -Wl,-rpath,$PWD " + options);
	}

	void make_stack(int ucx, int fabric) const
	{
		make("libucp.so", "-DUCX=" + std::to_string(ucx));
		make("libfabric.so", "-DFABRIC=" + std::to_string(fabric));
		make("libmpi.so.12", "-DMPI -L. -lucp -lfabric");
	}

	std::vector<std::string> blind_spots() const
	{
		return problems(checkup, "blind-spot");
	}

	vs::Scratch dir;
	vs::Json checkup = vs::Json::parse("{}");
};

TEST_F(Layers, OfDebiansMpichAreThoseThatARecordingHas)
{
	vs::Mpi mpi("mpich");

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " " + vs::source("tests/e2e/jobs/pi.c") + " -o pi -lm");
	EXPECT_EQ(of("pi"),
		  "mpi recorded, ucx recorded, verbs recorded, mlx5 partly, shared-memory unsure");
	EXPECT_THAT(blind_spots(), IsEmpty());
	ASSERT_EQ(dir.record("t", "env UCX_TLS=sm,self " + mpi.run(2, "./pi")).status, 0);
	EXPECT_EQ(vs::named(dir.replay("t"), "ucp_library").at(0)["fields"]["version"].str(),
		  checkup["stacks"].at(0)["layers"].at(1)["version"].str());
}

TEST_F(Layers, OfOpenMpiLieInItsComponentsAndFollowItsParameters)
{
	vs::Mpi mpi("openmpi");
	const std::string rest = ", verbs recorded, mlx5 partly, shared-memory unseen";

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " " + vs::source("tests/e2e/jobs/pi.c") + " -o pi -lm");
	EXPECT_EQ(of("./pi"), "mpi recorded, ucx off, libfabric off" + rest);
	EXPECT_THAT(checkup.dump(), HasSubstr("pml = ^ucx in /etc/openmpi/"));
	EXPECT_EQ(of("./pi", "OMPI_MCA_pml=ucx"),
		  "mpi recorded, ucx recorded, libfabric off" + rest);
	dir.must("mkdir .openmpi; printf 'pml = cm\\nmtl = psm2,ofi\\n' >.openmpi/mca-params.conf");
	EXPECT_EQ(of("./pi"), "mpi recorded, ucx off, libfabric recorded" + rest);
	// Open MPI 5 has those components in libmpi, where no search path takes them away.
	EXPECT_EQ(of("./pi", "OMPI_MCA_mca_base_component_path=$PWD"),
		  vs::contains(dir.must("ldd pi").out, "libucp")
			  ? "mpi recorded, ucx off, libfabric recorded" + rest
			  : "mpi recorded, shared-memory unseen");
	// The program's own UCX is not Open MPI's to turn off.
	dir.must(mpi.cc + " " + vs::source("tests/cases/mixed/ok_ucp_progressed.c") +
		 " -o own -lucp");
	EXPECT_THAT(of("./own"), HasSubstr("ucx recorded"));
}

TEST_F(Layers, OfTheBundledMpiAreMpiAndVerbs)
{
	EXPECT_EQ(of(vs::built("lib/verbscope/mpi/libmpi.so.12")), "mpi recorded, verbs recorded");
}

TEST_F(Layers, OfAnUnknownVersionAreBlindSpots)
{
	const struct {
		int ucx, fabric;
		const char *expected;
		size_t warnings;
	} cases[] = {
		{ 12, 1, "ucx 1.12.0 recorded, libfabric 1.7 recorded", 0 },
		{ 11, 2, "ucx 1.11.0 unseen, libfabric 2.7 recorded", 1 },
		{ 90, 9, "ucx 1.90.0 partly, libfabric 9.7 unseen", 2 },
	};

	for (const auto &each : cases) {
		make_stack(each.ucx, each.fabric);
		of("libmpi.so.12");
		EXPECT_THAT(vs::layers_of(checkup["stacks"].at(0), true), HasSubstr(each.expected));
		EXPECT_THAT(blind_spots(), SizeIs(each.warnings));
	}
}

TEST_F(Layers, ThatAnMpiEmbedsAreBlindSpotsUnlessItCallsThemThroughTheLoader)
{
	for (std::string options : { "-fvisibility=hidden", "-Wl,-Bsymbolic" }) {
		make("libmpi.so.12", "-DMPI -DUCX=15 -DFABRIC=1 " + options);
		EXPECT_EQ(of("./libmpi.so.12"),
			  "mpi recorded, ucx unseen, libfabric unseen, shared-memory unsure");
		EXPECT_THAT(blind_spots(),
			    ElementsAre(ContainsRegex("UCX .*embedded in .*--with-ucx"),
					ContainsRegex("embedded in .*--with-libfabric")));
	}

	// The MPI libraries that it finds by itself, for an ordinary user.
	vs::Result result = dir.run_as_user("LD_LIBRARY_PATH=$PWD verbscope doctor");

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_THAT(result.out,
		    ContainsRegex("\nLayers of [^\n]*/libmpi.so.12\n  MPI +recorded [^\n]*\n"
				  "  UCX +unseen +it is embedded in "));
	make("libmpi.so.12", "-DMPI -DUCX=15 -DFABRIC=1");
	EXPECT_THAT(of("./libmpi.so.12"), HasSubstr("ucx recorded, libfabric recorded"));
}

TEST_F(Layers, ThatAreLinkedStaticallyAreFoundInAStrippedProgram)
{
	const struct {
		const char *archive, *function, *expected;
	} cases[] = {
		{ "ucp", "ucp_worker_create", "ucx unseen" },
		{ "fabric", "fi_fabric", "libfabric unseen" },
		{ "ibverbs", "ibv_get_device_list", "verbs unseen" },
		{ "mlx5", "mlx5dv_init_obj", "mlx5 unseen" },
		{ "mpich", "PMPI_Init", "mpi unseen, shared-memory unsure" },
	};

	VS_SKIP_IF(vs::Mpi("mpich").missing);
	dir.write("empty.c", "int main(void) { return 0; }\n");
	for (const auto &each : cases) {
		// It is never run, so it needs nothing else.
		dir.must(std::string("gcc -s -no-pie empty.c -o job "
				     "-Wl,--unresolved-symbols=ignore-all -u ") +
			 each.function + " $(pkg-config --libs-only-L mpich) -l:lib" +
			 each.archive + ".a");
		EXPECT_EQ(of("./job"), each.expected);
		EXPECT_THAT(blind_spots(), one_like("linked statically into .*job"));
	}
}

TEST_F(Layers, OfNcclDependOnItsVersionItsProfilerAndItsLinking)
{
	EXPECT_EQ(of("nccl-training"), "verbs recorded, nccl recorded");
	EXPECT_EQ(of("nccl-training", "NCCL_PROFILER_PLUGIN=mine"), "verbs recorded, nccl partly");
	EXPECT_EQ(of("nccl-training", "MOCK_NCCL_VERSION=22105"), "verbs recorded, nccl partly");
	EXPECT_EQ(of("nccl-training", "MOCK_NCCL_VERSION=2708"), "verbs recorded, nccl unseen");
	EXPECT_THAT(blind_spots(), one_like("NCCL 2.7.8 is not recorded"));
	EXPECT_EQ(of("nccl-training-static"), "verbs recorded, nccl partly");
}

TEST_F(Layers, AreNotGuessedWhereTheFilesDoNotTell)
{
	make("libopener.so", "-DOPENS");
	EXPECT_EQ(of("./libopener.so"), "libfabric unsure");
	make("libgone.so", "-DUCX=15 -DFABRIC=1");
	make("libmpi.so.12", "-DMPI -L. -lgone");
	dir.must("rm libgone.so");
	checkup = vs::check_program(dir, "./libmpi.so.12");
	EXPECT_EQ(checkup["stacks"].size(), 0U);
	EXPECT_THAT(problems(checkup, "program"), one_like("cannot load .*libgone.so"));
}

TEST_F(Layers, AreFoundWithoutRunningTheProgram)
{
	dir.write("loud.c", "#include <fcntl.h>\n"
			    "__attribute__((constructor)) int main(void) { return creat(\"ran\", "
			    "0600) < 0; }\n");
	for (std::string options : { "", "-static", "-static-pie" }) {
		dir.must("gcc loud.c -o 'a job' " + options);
		EXPECT_EQ(of("'./a job'"), "");
		EXPECT_FALSE(dir.exists("ran"));
	}
	dir.must("'./a job' && head -c 3000 'a job' >cut");
	EXPECT_TRUE(dir.exists("ran"));
	EXPECT_EQ(dir.run("verbscope doctor --program ./cut").status, 2);
}
