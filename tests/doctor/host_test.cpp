// `doctor` on one host.
#include "tests/doctor/checkup.hpp"

using namespace testing;
using vs::one_like;
using vs::problems;

class Doctor : public Test
{
      protected:
	// Its exit status must agree with its problems, and each of them must have a fix.
	vs::Json check(const std::string &before, const std::string &options = "") const
	{
		vs::Result result = dir.run(before + " verbscope doctor --json " + options);
		vs::Json checkup = vs::Json::parse(result.out);
		bool has_errors = false;

		for (const vs::Json &problem : checkup["problems"].items()) {
			has_errors |= problem["severity"].str() == "error";
			EXPECT_NE(problem["fix"].str(), "");
		}
		EXPECT_EQ(result.status, has_errors) << result;
		EXPECT_EQ(result.leftovers, 0);
		return checkup;
	}

	// To go before a command; mlx5.c explains `script`.
	std::string devices(const std::string &script) const
	{
		dir.must("ln -sf " + vs::built("programs/libdoctor-mlx5.so") + " libibverbs.so.1");
		return "HOME=$PWD LD_LIBRARY_PATH=$PWD DEVICES=" + script + " ";
	}

	vs::Scratch dir;
};

TEST_F(Doctor, SeesTheSoftwareDeviceAndLeavesNothing)
{
	vs::Json checkup =
		check("mkdir s; TMPDIR=$PWD/s VERBSCOPE_SCRATCH=$PWD/s verbscope soft --");
	vs::Json port = checkup["devices"].at(0)["ports"].at(0);

	EXPECT_EQ(checkup["devices"].at(0)["name"].str(), "soft0");
	EXPECT_EQ(port["state"].str(), "ACTIVE");
	EXPECT_EQ(port["active_mtu"].num(), 4096);
	EXPECT_THAT(port["gids"].at(0)["gid"].str(), StartsWith("fe80::"));
	EXPECT_TRUE(checkup["recording"]["works"].num()) << checkup;
	EXPECT_THAT(checkup["recording"]["scratch"].str(), EndsWith("/s"));
	EXPECT_THAT(checkup["recording"]["lttng"].str(), StartsWith("2."));
	EXPECT_EQ(dir.must("ls -A s").out, "");
}

TEST_F(Doctor, PrintsEachProblemWithItsFixForAnOrdinaryUser)
{
	vs::Result result =
		dir.run_as_user("ulimit -l 16; ulimit -Sn 300; verbscope soft -- verbscope doctor");

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_THAT(
		result.out,
		AllOf(HasSubstr("port 1: ACTIVE, InfiniBand, LID 1, MTU 4096"),
		      HasSubstr("a trial          worked"),
		      ContainsRegex("warning: the memlock limit is 16 KiB.*\n  Fix: .*limits.conf"),
		      ContainsRegex("warning: the open-file limit is 300.*\n  Fix: run 'ulimit -n"),
		      ContainsRegex("\n0 errors, [0-9]+ warnings.\n$")));
}

TEST_F(Doctor, WorksWithoutRdmaMpiOrLttng)
{
	EXPECT_THAT(dir.must("readelf -d $(which verbscope)").out,
		    AllOf(HasSubstr("libc.so"),
			  Not(ContainsRegex("libibverbs|librdmacm|libmpi|lttng"))));
	dir.must("mkdir bin; ln -s $(which verbscope) bin; touch libibverbs.so.1");
	vs::Json checkup = check("LD_LIBRARY_PATH=$PWD PATH=$PWD/bin");

	EXPECT_THAT(problems(checkup, "no-libibverbs"), one_like("Fix: install rdma-core"));
	EXPECT_THAT(problems(checkup, "lttng"),
		    one_like("^error: .*lttng-sessiond.*Fix: install lttng-tools"));
	EXPECT_TRUE(checkup["recording"]["lttng"].is_null());
	EXPECT_EQ(checkup["mpi"]["programs"].size(), 0U);
}

TEST_F(Doctor, SaysWhatTheRecorderWouldSay)
{
	for (const auto &[setting, kind] : { std::pair{ "ulimit -n 100;", "recording-limit" },
					     { "ulimit -f 1000;", "recording-limit" },
					     { "VERBSCOPE_SCRATCH=absent", "scratch" } }) {
		std::string refusal =
			dir.run(setting + std::string(" verbscope record -o t -- true")).err;

		ASSERT_THAT(refusal, StartsWith("verbscope: cannot"));
		refusal = refusal.substr(refusal.find("cannot"));
		refusal.pop_back();
		EXPECT_THAT(problems(check(setting), kind), ElementsAre(HasSubstr(refusal)));
	}
	EXPECT_THAT(problems(check("ulimit -n 500;", "--ranks 4"), "recording-limit"), IsEmpty());
	EXPECT_THAT(problems(check("ulimit -n 500;", "--ranks 300"), "recording-limit"),
		    one_like("ulimit -Hn"));
}

TEST_F(Doctor, JudgesPortsAndDevices)
{
	vs::Json spare = check(devices("41")), unmanaged = check(devices("2"));

	EXPECT_THAT(problems(spare, "port-down"),
		    one_like("^warning: mlx5_0 port 2 .*DOWN.*cable"));
	EXPECT_THAT(problems(spare, "no-active-port"), IsEmpty());
	EXPECT_EQ(spare["devices"].at(0)["ports"].at(0)["active_mtu"].num(), 2048);
	EXPECT_THAT(problems(unmanaged, "port-down"), one_like("INIT.*subnet manager"));
	EXPECT_THAT(problems(unmanaged, "no-active-port"), one_like("^error"));
	EXPECT_THAT(problems(check(devices("locked")), "device-unusable"),
		    one_like("Permission denied.*/dev/infiniband/uverbs0"));
}

TEST_F(Doctor, NamesSettingsThatHideTraffic)
{
	const struct {
		const char *devices, *settings;
		std::vector<std::string> named;
	} cases[] = {
		{ "", "NCCL_IB_DISABLE=0 SLURM_EXPORT_ENV=ALL,A=1 I_MPI_FABRICS=shm:ofi", {} },
		{ "", "OMPI_MCA_pml=^ob1 OMPI_MCA_mtl=^psm2", {} },
		{ "", "OMPI_MCA_pml=ob1 NCCL_NET=Socket", { "OMPI_MCA_pml", "NCCL_NET" } },
		{ "",
		  "OMPI_MCA_pml=^ucx OMPI_MCA_mtl=psm2 I_MPI_FABRICS=shm SLURM_EXPORT_ENV=NONE",
		  { "OMPI_MCA_pml", "OMPI_MCA_mtl", "I_MPI_FABRICS", "SLURM_EXPORT_ENV" } },
		// Whatever UCX and libfabric choose is recorded.
		{ "", "UCX_TLS=tcp,sm UCX_NET_DEVICES=lo FI_PROVIDER=tcp", {} },
		{ "4", "OMPI_MCA_pml=ucx UCX_TLS=dc_x,rc_x I_MPI_OFI_PROVIDER=mlx", {} },
		{ "4", "OMPI_MCA_pml=ucx", {} },
		{ "4", "", { "OMPI_MCA_pml" } },
	};

	dir.must("mkdir .openmpi; printf '# pml = ucx\\npml = ob1\\n' >.openmpi/mca-params.conf");
	for (const auto &each : cases) {
		vs::Json checkup =
			check("unset ${!UCX_*} ${!OMPI_MCA*} ${!FI_*}; VERBSCOPE_SCRATCH=absent " +
			      devices(each.devices) + each.settings);
		std::vector<std::string> named;

		for (const vs::Json &setting : checkup["settings"].items())
			named.push_back(setting["name"].str());
		EXPECT_EQ(named, each.named) << each.settings;
		EXPECT_THAT(problems(checkup, "hidden-traffic"), SizeIs(named.size()));
		EXPECT_THAT(checkup["problems"].dump(), Not(HasSubstr("UCX_TLS")));
	}
}

TEST_F(Doctor, FindsMpiLibrariesAndAMixOfTwo)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing + vs::Mpi("openmpi").missing);
	dir.must("mkdir bin lib; ln -s $(which mpicc.mpich) bin/mpicc; ln -s $(which "
		 "mpirun.openmpi) bin/mpirun; touch lib/libmpi.so.12");
	vs::Json checkup = check("PATH=$PWD/bin:$PATH LD_LIBRARY_PATH=lib");

	EXPECT_THAT(checkup["mpi"]["libraries"].dump(),
		    AllOf(HasSubstr("Open MPI v"), HasSubstr("MPICH Version: ")));
	EXPECT_THAT(problems(checkup, "mpi-mismatch"),
		    one_like("mpicc is MPICH's and mpirun is Open MPI's"));
	EXPECT_THAT(problems(checkup, "mpi-library"), one_like("lib/libmpi.so.12"));
}

TEST_F(Doctor, KeepsForeignTextAsText)
{
	for (const std::string option : { "", "--json" }) {
		std::string out =
			dir.run(devices("4") +
				R"(OMPI_MCA_pml=$'\e]0;\xff' VERBSCOPE_SCRATCH=$'\e[1m' verbscope doctor )" +
				option)
				.out;

		EXPECT_THAT(out,
			    AllOf(HasSubstr("x1b[2J"), HasSubstr("x1b]0;"), HasSubstr("x1b[1m")));
		EXPECT_EQ(out.find_first_of("\x1b\xff"), std::string::npos);
	}
}

TEST_F(Doctor, RefusesABadCall)
{
	for (const std::string arguments :
	     { "--ranks 0", "--ranks 4x", "--timeout soon", "--fix", "trace", "--program absent",
	       "--program .", "--program /etc/passwd" }) {
		vs::Result result = dir.run("verbscope doctor " + arguments);

		EXPECT_EQ(result.status, 2);
		EXPECT_EQ(result.out, "");
		EXPECT_THAT(result.err, HasSubstr(arguments.substr(0, arguments.find(' '))));
	}
}
