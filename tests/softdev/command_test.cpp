// `verbscope soft` and `record --soft`: their options, and the fabric that they make and leave.
#include "tests/softdev/expect.hpp"

#include <csignal>
#include <unistd.h>

using vs::printed;
using vs::succeeded;

TEST(Soft, PassesOnStreamsAndStatus)
{
	vs::Scratch dir;
	vs::Result result = dir.run("echo in | verbscope soft sh -c 'cat; echo err >&2; exit 7'");

	EXPECT_EQ(result.status, 7);
	EXPECT_EQ(result.out, "in\n");
	EXPECT_EQ(result.err, "err\n");
	EXPECT_EQ(dir.run("verbscope soft -- sh -c 'kill -KILL $$'").status, 128 + SIGKILL);
	EXPECT_EQ(dir.run("verbscope soft -- ./absent").status, 127);
	EXPECT_EQ(dir.run("verbscope soft -- /dev/null").status, 126);
}

TEST(Soft, PassesOnASignal)
{
	vs::Scratch dir;
	vs::Child child = dir.start("exec verbscope soft -- soft-idle");

	ASSERT_TRUE(vs::eventually([&] { return child.out_so_far() == "polling\n"; }));
	kill(child.pid(), SIGTERM);

	vs::Result result = child.finish();

	EXPECT_EQ(result.status, 128 + SIGTERM);
	EXPECT_EQ(result.leftovers, 0);
}

TEST(Soft, NamesWhatIsWrongWithAFault)
{
	vs::Scratch dir;
	const std::pair<const char *, const char *> faults[] = {
		{ "prot-down", "there is no fault 'prot-down'" },
		{ "''", "there is no fault ''" },
		{ "cut", "cut needs between=" },
		{ "cut:between=1", "between needs two ranks, such as 0-1, not '1'" },
		{ "cut:rank=1", "cut has no setting 'rank'" },
		{ "drop:percent=120", "percent needs a number above 0 and up to 100" },
		{ "drop:percent=nan", "percent needs a number" },
		{ "drop:percent=1,rank=0,between=0-1", "not both" },
		{ "delay:by=soon", "by needs a time" },
		{ "delay:by=1ms,by=2ms", "by is given twice" },
		{ "port-down:rank=-1", "rank needs a rank, not '-1'" },
		{ "port-down:after=99999999999999999999", "after needs a number of send requests" },
		{ "qp-fail:rank=0,qp=0", "qp needs a number from 1" },
		{ "limit:rank=0", "limit needs a NAME=VALUE" },
		{ "limit:max_qps=4", "limit has no setting 'max_qps'" },
		{ "limit:max_sge=1000", "max_sge must be from 1 to 32" },
		{ "limit:mtu=1500", "mtu must be 256, 512" },
	};

	for (const auto &[fault, message] : faults) {
		vs::Result result =
			dir.run(std::string("verbscope soft --fault ") + fault + " touch ran");

		EXPECT_EQ(result.status, 125) << fault;
		EXPECT_TRUE(printed(result, message));
		EXPECT_TRUE(printed(result, "\n  qp-fail:rank=R"));
	}
	EXPECT_EQ(dir.run("verbscope record -o t --soft --fault cutt touch ran").status, 125);
	EXPECT_FALSE(dir.exists("ran"));
	EXPECT_FALSE(dir.exists("t"));
}

TEST(Soft, NamesWhatIsWrongWithACall)
{
	vs::Scratch dir;
	const std::pair<const char *, const char *> calls[] = {
		{ "", "needs a command" },
		{ "--fault", "--fault needs a value" },
		{ "--fualt cut true", "no option '--fualt'" },
		{ "$(yes -- --fault=port-down | head -33) true", "at most 32 faults" },
	};

	for (const auto &[arguments, message] : calls) {
		vs::Result result = dir.run(std::string("verbscope soft ") + arguments);

		EXPECT_EQ(result.status, 125) << arguments;
		EXPECT_TRUE(printed(result, message));
	}
	EXPECT_TRUE(printed(dir.must("RANK=0 WORLD_SIZE=2 verbscope soft true"),
			    "run the launcher under `verbscope soft`"));
}

TEST(Soft, TakesFaultsAsPeopleTypeThem)
{
	vs::Scratch dir;
	const std::pair<const char *, const char *> faults[] = {
		{ "drop:percent=100%", "retry counter exceeded" },
		{ "'cut:between=1-0, for=1min'", "retry counter exceeded" },
		{ "port-down,rank=1:after=4", "rank 1: event: port error" },
		{ "limit:memlock=64KiB", "ibv_reg_mr: Cannot allocate memory" },
	};

	for (const auto &[fault, effect] : faults)
		EXPECT_TRUE(printed(
			dir.run(std::string("verbscope soft --fault ") + fault + " soft-ring"),
			effect));
}

static bool segment_exists(const vs::Scratch &dir, const std::string &fabric)
{
	return !dir.run("awk -v id=" + fabric.substr(0, fabric.find(':')) +
			" '$2 == id { found = 1 } END { exit !found }' /proc/sysvipc/shm")
			.status;
}

// Returns the name of a fabric that `child` holds.
static std::string await_fabric(const vs::Child &child)
{
	EXPECT_TRUE(vs::eventually([&] { return vs::contains(child.out_so_far(), "polling"); }));
	return child.out_so_far().substr(0, child.out_so_far().find('\n'));
}

static std::string hold_fabric(const std::string &options)
{
	return "exec verbscope soft " + options +
	       " sh -c 'echo $$ >pid; echo $VERBSCOPE_FABRIC; exec soft-idle'";
}

TEST(Fabric, IsGoneAfterEveryProcessIsKilled)
{
	vs::Scratch dir;
	vs::Child child = dir.start(hold_fabric(""));
	std::string fabric = await_fabric(child);

	EXPECT_TRUE(segment_exists(dir, fabric));
	kill(child.pid(), SIGKILL);
	kill(std::stoi(dir.read("pid")), SIGKILL);
	child.finish();
	EXPECT_TRUE(vs::eventually([&] { return !segment_exists(dir, fabric); }));
	EXPECT_TRUE(printed(dir.run("verbscope soft env VERBSCOPE_FABRIC=" + fabric + " soft-idle"),
			    "has ended"));
}

TEST(Fabric, IsClosedToOtherUsers)
{
	VS_SKIP_IF(geteuid() ? "only root can start a process as another user" : "");

	vs::Scratch dir;
	vs::Child child = dir.start(hold_fabric(""));
	vs::Result result = dir.run_as_user(
		"verbscope soft env VERBSCOPE_FABRIC=" + await_fabric(child) + " soft-idle 0");

	EXPECT_EQ(result.status, 1);
	EXPECT_TRUE(printed(result, "the fabric is another user's"));
}

TEST(Fabric, IsEachRunsOwn)
{
	vs::Scratch dir;
	vs::Child child = dir.start(hold_fabric("--fault port-down"));

	// Even a run that starts inside another.
	EXPECT_TRUE(succeeded(
		dir.run("VERBSCOPE_FABRIC=" + await_fabric(child) + " verbscope soft soft-ring")));
}

TEST(Fabric, FitsLowLimits)
{
	vs::Scratch dir;

	EXPECT_TRUE(succeeded(dir.run("ulimit -v 600000 -l 0 -f 1; verbscope soft soft-ring")));
}

TEST(Soft, WorksFromAnInstallWithASpaceInItsPath)
{
	vs::Scratch dir;

	dir.must(vs::quote(VS_CMAKE) + " --install " + vs::built("") +
		 " --prefix $PWD/first && mv first 'my tools'");
	EXPECT_EQ(dir.must("'my tools/bin/verbscope' soft soft-ring").err, "");
	EXPECT_EQ(dir.must("'my tools/bin/verbscope' record --soft -o t soft-ring").err, "");
	vs::expect_healthy(dir, "t", 2);
	EXPECT_TRUE(printed(dir.must("'my tools/bin/verbscope' soft --mlx5 ucx_info -d"),
			    "Transport: rc_mlx5"));
	EXPECT_TRUE(printed(dir.run("rm 'my tools'/lib/verbscope/soft/librdmacm.so.1; "
				    "'my tools/bin/verbscope' soft soft-ring"),
			    "the installation is incomplete"));
}

TEST(Soft, LiesBelowTheHooksHoweverItIsNested)
{
	for (const std::string start :
	     { "record --soft -o t", "soft verbscope record -o t", "record -o t verbscope soft" }) {
		vs::Scratch dir;

		SCOPED_TRACE(start);
		ASSERT_TRUE(succeeded(dir.run("verbscope " + start + " soft-ring -r 5")));

		std::vector<vs::Json> events = dir.replay("t");

		EXPECT_EQ(vs::named(events, "post_send").size(), 2 * 5 * 4);
		EXPECT_EQ(vs::named(events, "completion").size(), 2 * 5 * 2);
		vs::expect_healthy(dir, "t", 2);
	}
}

TEST(Soft, KeepsTheUsersSettings)
{
	vs::Scratch dir;
	vs::Result result = dir.must(
		"UCX_TLS=sm LD_PRELOAD=libm.so.6 LD_LIBRARY_PATH=/mine verbscope soft sh -c "
		"'echo $UCX_TLS ${LD_PRELOAD%%:*} ${LD_LIBRARY_PATH##*:}'");

	EXPECT_EQ(result.out, "sm libm.so.6 /mine\n");
}

TEST(Libraries, ExportAllThatTheSystemsDo)
{
	vs::Scratch dir;

	dir.write("compare",
		  "names() { nm -D --defined-only \"$1\" | grep -o '[^ ]*@@.*' | grep -v PRIVATE | "
		  "sort; }\n"
		  "system=$(ldd \"$(type -P soft-mlx5-probes)\" \"$(type -P soft-names)\" |\n"
		  "  awk -v name=${1##*/} '$1 == name { print $3; exit }')\n"
		  "names \"$system\" | grep -q . && comm -23 <(names \"$system\") <(names "
		  "\"$2/$1\")\n");
	for (const std::string name : { "libibverbs.so.1", "librdmacm.so.1", "mlx5/libmlx5.so.1" })
		EXPECT_EQ(dir.must("bash compare " + name + " " + vs::built("lib/verbscope/soft"))
				  .out,
			  "");
}

TEST(Libraries, NameThingsAsTheSystemsDo)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must("verbscope soft soft-names").out, dir.must("soft-names").out);
}
