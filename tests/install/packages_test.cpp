// The tarball, the .deb and the modulefile, made from the build that is there.
#include "tests/harness/harness.hpp"

class Packages : public testing::Test
{
      protected:
	void pack(const std::string &generator) const
	{
		dir.must("umask 077; " + vs::quote(VS_CPACK) + " -B . -G " + generator +
				 " --config " + vs::built("CPackConfig.cmake"),
			 600);
	}

	// Each program that the ranks have loaded must lie in the prefix or be the system's.
	void expect_demo_runs_from(const std::string &prefix) const
	{
		vs::Result demo = dir.run_as_user(vs::quote(prefix) +
						  "/bin/verbscope demo -o t bcast-one-sided");

		ASSERT_EQ(demo.status, 0) << demo;
		EXPECT_TRUE(vs::contains(demo.out, "bcast-one-sided.c:")) << demo;
		for (const vs::Json &module : vs::named(dir.replay("t"), "module")) {
			std::string path = module["fields"]["path"].str();

			EXPECT_FALSE(vs::contains(path, VS_BUILD_DIR "/lib") ||
				     vs::contains(path, ".tree"))
				<< path;
		}
		for (const char *file :
		     { "man/man1/verbscope-record.1", "bash-completion/completions/verbscope",
		       "doc/verbscope/install.md", "verbscope/modulefiles/verbscope/" VS_VERSION })
			EXPECT_TRUE(dir.exists(prefix + "/share/" + file)) << file;
	}

	vs::Scratch dir;
};

TEST_F(Packages, TheTarballRunsWhereverItIsUnpacked)
{
	VS_SKIP_IF(vs::missing_program("mpiexec.hydra"));
	pack("TGZ");
	dir.must("mkdir -m 755 'my tools' && tar -xpf verbscope-*.tar.gz -C 'my tools' "
		 "--strip-components=1");
	expect_demo_runs_from("my tools");
}

TEST_F(Packages, TheDebNamesWhatItNeedsAndRuns)
{
	VS_SKIP_IF(vs::missing_program("mpiexec.hydra"));
	VS_SKIP_IF(vs::missing_program("dpkg-shlibdeps"));
	pack("DEB");

	std::string needs = dir.must("dpkg-deb -f verbscope_*.deb Depends").out;

	for (const char *package :
	     { "libbabeltrace2-0", "libdw1", "libibverbs1", "liblttng-ust1", "lttng-tools" })
		EXPECT_TRUE(vs::contains(needs, package)) << needs;
	EXPECT_EQ(dir.must("dpkg-deb -c verbscope_*.deb | awk 'substr($1, 8, 1) != \"r\" || $2 != "
			   "\"root/root\"'")
			  .out,
		  "");
	dir.must("dpkg-deb -x verbscope_*.deb root");
	expect_demo_runs_from("root/usr");
}

TEST_F(Packages, TheModuleFollowsAMovedPrefixAndALink)
{
	VS_SKIP_IF(vs::missing_program("modulecmd"));
	dir.must(vs::quote(VS_CMAKE) + " --install " + vs::built("") +
		 " --prefix $PWD/first && mv first 'moved on' && mkdir -p site/verbscope && "
		 "ln -s \"$PWD\"/moved*/share/verbscope/modulefiles/verbscope/* site/verbscope");
	for (const std::string folder : { "moved on/share/verbscope/modulefiles", "site" }) {
		std::string load = "unset MANPATH XDG_DATA_DIRS; export MODULEPATH=" +
				   vs::quote(dir.path(folder)) +
				   "; before=$PATH; eval \"$(modulecmd bash load verbscope)\"; ";

		EXPECT_EQ(dir.must(load + "command -v verbscope").out,
			  dir.path("moved on/bin/verbscope\n"));
		EXPECT_EQ(dir.must(load + "echo \"$XDG_DATA_DIRS\"").out,
			  dir.path("moved on/share:/usr/local/share:/usr/share\n"));
		dir.must(load +
			 "eval \"$(modulecmd bash unload verbscope)\"; [[ $PATH == \"$before\" ]]");
	}
}

TEST(Laptop, ReadingNeedsNoLibraryOrProgramOfTheCluster)
{
	vs::Scratch dir;
	std::string libraries = dir.must("ldd " + vs::built("bin/verbscope")).out;

	for (const char *name : { "libibverbs", "librdmacm", "liblttng", "libmpi", "libpmix" })
		EXPECT_FALSE(vs::contains(libraries, name)) << libraries;
	dir.must("cp " + vs::built("bin/verbscope") + " . && tar xf " +
		 vs::source("tests/unit/traces/format-1.tar.gz"));

	vs::Result alone = dir.run("env -i PATH=/none ./verbscope diagnose wrong-qpn");

	EXPECT_EQ(alone.status, 1) << alone;
	EXPECT_EQ(alone.out, dir.run("verbscope diagnose wrong-qpn").out);
}
