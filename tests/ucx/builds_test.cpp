// Builds of UCX other than the one installed: those that can be hooked, and those that cannot.
#include "tests/ucx/traffic.hpp"

#include <elf.h>

namespace
{

const std::string COPY_LIBUCP = "cp \"$(pkg-config --variable=libdir ucx)/libucp.so.0\" .";

// As -Bsymbolic does. The linker leaves spare entries at the end of the dynamic section.
std::string bound_to_itself(std::string library)
{
	auto *header = reinterpret_cast<Elf64_Ehdr *>(library.data());
	auto *segment = reinterpret_cast<Elf64_Phdr *>(&library[header->e_phoff]);

	while (segment->p_type != PT_DYNAMIC)
		segment++;

	auto *entry = reinterpret_cast<Elf64_Dyn *>(&library[segment->p_offset]);

	while (entry->d_tag != DT_FLAGS && entry->d_tag != DT_NULL)
		entry++;
	entry->d_tag = DT_FLAGS;
	entry->d_un.d_val |= DF_SYMBOLIC;
	return library;
}

class Build : public testing::Test
{
      protected:
	std::vector<vs::Json> record(const std::string &settings, const std::string &scenario)
	{
		std::string job = vs::Transport("posix").settings + " " + settings + " " +
				  vs::ucp_pair("ucp-sound", scenario);
		vs::Result result = dir.record("t", "bash -c " + vs::quote(job), "--timeout 60");

		EXPECT_EQ(result.status, 0) << result;
		EXPECT_EQ(dir.diagnose("t")["findings"].dump(), "[]");
		return dir.replay("t");
	}

	std::vector<vs::Json> record_as(const std::string &major, const std::string &minor)
	{
		return record("CLAIMED_MAJOR=" + major + " CLAIMED_MINOR=" + minor +
				      " LD_PRELOAD=$LD_PRELOAD:" +
				      vs::built("programs/libucp-version.so"),
			      "callbacks");
	}

	std::string blind_spots() const
	{
		return dir.diagnose("t")["coverage"]["blind_spots"].dump();
	}

	vs::Scratch dir;
};

} // namespace

TEST_F(Build, ThatBindsItsOwnCallsIsRecordedInFull)
{
	dir.must(COPY_LIBUCP);
	dir.write("libucp.so.0", bound_to_itself(dir.read("libucp.so.0")));

	std::vector<vs::Json> events = record("LD_LIBRARY_PATH=$PWD", "older-calls");
	size_t tagged = 0;

	for (const vs::Json &post : vs::named(events, "ucp_post", 0))
		tagged += vs::contains(post["fields"]["kind"].str(), "tagged");
	EXPECT_EQ(tagged, 4);
	vs::expect_posts_to_equal_arrivals(events, "posix");
}

TEST_F(Build, OfALaterVersionKeepsItsTransportsUntouched)
{
	std::vector<vs::Json> events = record_as("1", "99");

	EXPECT_FALSE(vs::named(events, "ucp_post").empty());
	EXPECT_TRUE(vs::named(events, "uct_iface").empty());
	EXPECT_TRUE(vs::contains(blind_spots(), "UCX 1.99.0: this version's transports"));
}

TEST_F(Build, OfAnUnknownVersionIsUntouched)
{
	std::vector<vs::Json> events = record_as("2", "0");

	EXPECT_TRUE(vs::named(events, "ucp_post").empty());
	EXPECT_TRUE(vs::named(events, "uct_iface").empty());
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "unknown");
	EXPECT_TRUE(vs::contains(blind_spots(), "UCX 2.0.0: this version is not known"));
}

// As when a Python package brings its own. The first is recorded; the second keeps its own code.
TEST_F(Build, LoadedBesideAnotherIsNotConfusedWithIt)
{
	dir.must(COPY_LIBUCP + " && cp " + vs::built("programs/libucp-plug-in.so") + " first.so");
	dir.must("rename() { LC_ALL=C sed 's/libucp[.]so[.]0/libucq.so.0/g' \"$1\" >\"$2\"; }; "
		 "rename first.so second.so; rename libucp.so.0 libucq.so.0; rm libucp.so.0");

	vs::Result result = dir.record(
		"t", "env UCX_TLS=self LD_LIBRARY_PATH=. ucp-plug-ins ./first.so ./second.so");

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_EQ(result.out, "7 through libverbscope-preload.so\n7 through libucq.so.0\n");
	EXPECT_EQ(vs::named(dir.replay("t"), "ucp_post").size(), 2);
	EXPECT_TRUE(vs::contains(blind_spots(), "a second copy")) << blind_spots();
}

TEST_F(Build, KeepsItsCallsWhenALaterCopyIsGlobal)
{
	vs::Result result = dir.record("t", "env UCX_TLS=self ucp-plug-ins " +
						    vs::built("programs/libucp-plug-in.so") + " " +
						    vs::built("programs/libucp-decoy.so"));

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_EQ(vs::named(dir.replay("t"), "ucp_post").size(), 2);
}

TEST_F(Build, ThatIsSkippedIsUntouched)
{
	std::string job = "env UCX_TLS=posix " + vs::ucp_pair("ucp-sound", "callbacks");

	EXPECT_EQ(dir.record("t", job, "--skip 'NCCL, Ucx,' --skip=libfabric,ucx").status, 0);
	EXPECT_TRUE(vs::named(dir.replay("t"), "ucp_post").empty());
	EXPECT_TRUE(vs::contains(blind_spots(), "not recorded, by --skip")) << blind_spots();
	for (const char *wrong : { "''", "mpi", "ucx,uc" }) {
		vs::Result result = dir.record("u", "true", std::string("--skip ") + wrong);

		EXPECT_EQ(result.status, 125);
		EXPECT_TRUE(vs::contains(result.err, "--skip needs a list of")) << result;
	}
}
