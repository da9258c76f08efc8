// The harness as Google Test programs see it. Helpers that cannot do their job throw, which fails
// the test.
//
//	TEST(Ring, IsHealthy)
//	{
//		vs::Mpi mpi("mpich");
//		VS_SKIP_IF(mpi.missing);
//		vs::Scratch dir;
//
//		dir.must(mpi.cc + " -g " + vs::source("examples/ring.c") + " -o ring");
//		dir.must("verbscope record -o t -- " + mpi.run(2, "./ring"));
//		EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "healthy");
//	}
//
// Commands are bash lines. Their PATH starts with the built `verbscope` and the programs of
// vs_add_test_program().
#ifndef VS_TESTS_HARNESS_HARNESS_HPP
#define VS_TESTS_HARNESS_HARNESS_HPP

#include "tests/harness/json.hpp"

#include <functional>
#include <gtest/gtest.h>

extern "C" {
#include "tests/harness/command.h"
}

// Skips the test if `reason`, a std::string, is not empty. With VERBSCOPE_NO_SKIPS=1 it fails it.
#define VS_SKIP_IF(reason) \
	do { \
		if (const std::string why_ = (reason); !why_.empty()) { \
			ASSERT_TRUE(vs::may_skip()) << "cannot run: " << why_; \
			GTEST_SKIP() << why_; \
		} \
	} while (0)

namespace vs
{

// Limits only stop a broken test, so they are generous.
constexpr int LIMIT_S = 120, GUEST_LIMIT_S = 600;

struct Result {
	int status;	// 128 + N for signal N
	bool timed_out; // the harness had to end it
	int leftovers;	// processes that outlived it, and were ended
	std::string out, err;
};

std::ostream &operator<<(std::ostream &stream, const Result &result);

// A command in the background. Going out of scope ends it.
class Child
{
      public:
	explicit Child(const vs_command &command);
	Child(const Child &) = delete;
	Child &operator=(const Child &) = delete;
	~Child();

	pid_t pid() const; // the shell's; start the line with `exec` to make it the program's
	std::string out_so_far() const;
	Result finish();

      private:
	vs_child child{};
	bool finished = false;
};

// A new folder, in which commands run. It is kept if the test fails, or if VERBSCOPE_KEEP is set.
class Scratch
{
      public:
	Scratch();
	Scratch(const Scratch &) = delete;
	Scratch &operator=(const Scratch &) = delete;
	~Scratch();

	std::string path(const std::string &name = ".") const;
	bool exists(const std::string &name) const;
	std::string read(const std::string &name) const;
	void write(const std::string &name, const std::string &text) const;

	Result run(const std::string &line, int limit_s = LIMIT_S) const;
	// Throws unless the command exits with 0.
	Result must(const std::string &line, int limit_s = LIMIT_S) const;
	Child start(const std::string &line, int limit_s = LIMIT_S) const;
	// Not as root. Such a user may be unable to reach the checkout, so PATH has a copy of the
	// built tree, which lies in this folder's .tree.
	Result run_as_user(const std::string &line, int limit_s = LIMIT_S) const;
	// Boots the lab's guest, where only this folder is writable; so batch the work. Both of
	// the script's streams arrive in `out`.
	Result run_in_guest(const std::string &script, int limit_s = GUEST_LIMIT_S) const;

	// verbscope record -o TRACE OPTIONS -- JOB
	Result record(const std::string &trace, const std::string &job,
		      const std::string &options = "") const;
	// The document of `diagnose --json`.
	Json diagnose(const std::string &trace) const;
	// The events of `replay --json`.
	std::vector<Json> replay(const std::string &trace, const std::string &options = "") const;

      private:
	std::string dir;
};

// See vs_find_mpi_stack() for the names.
struct Mpi {
	explicit Mpi(const std::string &name);
	std::string run(int ranks, const std::string &program) const;

	std::string missing; // for VS_SKIP_IF
	std::string cc, fortran, launcher;
	std::string soft_roce; // "NAME=value ...", to go before a command in the guest
};

bool may_skip();
// Reasons for VS_SKIP_IF, or "".
std::string missing_guest();
std::string missing_program(const std::string &name);

// Absolute paths of files in the checkout and in the build tree, quoted for the shell.
std::string source(const std::string &path);
std::string built(const std::string &path);
std::string quote(const std::string &word);

// The events of one name, of one rank or of all.
std::vector<Json> named(const std::vector<Json> &events, const std::string &name, int rank = -1);
bool contains(const std::string &text, const std::string &part);
// Polls until the condition holds. False if it never did.
bool eventually(const std::function<bool()> &condition, int limit_s = LIMIT_S);

} // namespace vs

#endif
