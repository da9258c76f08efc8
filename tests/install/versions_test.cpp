// Versions that cannot work are refused by name.
#include "tests/harness/harness.hpp"

class Versions : public testing::Test
{
      protected:
	// pkg-config finds it before the system's.
	void pretend(const std::string &module, const std::string &version) const
	{
		dir.write(module + ".pc",
			  "Name: " + module + "\nDescription: none\nVersion: " + version + "\n");
	}

	vs::Result configure(const std::string &options = "") const
	{
		return dir.run("set -o pipefail; PKG_CONFIG_PATH=$PWD:$PKG_CONFIG_PATH " +
			       vs::quote(VS_CMAKE) + " --log-level=WARNING -B build -S " +
			       vs::source(".") + " " + options + " 2>&1 | tr -s ' \\n' ' '");
	}

	void expect_refused(const std::string &words, const std::string &options = "") const
	{
		vs::Result result = configure(options);

		EXPECT_EQ(result.status, 1) << result;
		EXPECT_TRUE(vs::contains(result.out, words)) << words << result;
	}

	vs::Scratch dir;
};

// In one build folder, so a refusal that outlasted its cause would show too.
TEST_F(Versions, CMakeNamesEachThatCannotWork)
{
	dir.write("python", "#!/bin/sh\necho Python 3.6.8\n");
	dir.must("chmod +x python");
	expect_refused("Python 3.6.8 is too old: name 3.9 or later", "-DVS_PYTHON=$PWD/python");

	pretend("libdw", "0.187");
	expect_refused("libdw 0.187 is too old: 0.188 or later is needed", "-UVS_PYTHON");
	dir.must("rm libdw.pc");

	pretend("lttng-ust", "2.8.1");
	expect_refused("lttng-ust 2.8.1 is too old: 2.13 or later is needed");

	pretend("lttng-ust", "2.14.0");
	pretend("lttng-ctl", "2.13.9");
	expect_refused("lttng-ust 2.14.0 does not work with lttng-tools 2.13.9");

	pretend("lttng-ctl", "2.14.2");
	pretend("ucx", "1.11.2");
	expect_refused("ucx 1.11.2 is too old: 1.12 or later is needed");
}
