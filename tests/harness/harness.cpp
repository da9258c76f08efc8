#include "tests/harness/harness.hpp"

#include <chrono>
#include <cstring>
#include <fstream>
#include <sstream>
#include <unistd.h>

extern "C" {
#include "format/layout.h"
#include "tests/harness/places.h"
}

namespace vs
{

static void check(int result, const std::string &what)
{
	if (result < 0)
		throw std::runtime_error(what + ": " + strerror(-result));
}

static std::string take(char *text)
{
	std::string copy = text;

	free(text);
	return copy;
}

static std::string with_path(const std::string &tree, const std::string &line)
{
	return "export PATH=" + quote(tree + "/bin:" + tree + "/programs") + ":\"$PATH\"\n" + line;
}

std::ostream &operator<<(std::ostream &stream, const Result &result)
{
	return stream << "status " << result.status << (result.timed_out ? " (timed out)" : "")
		      << "\nstdout:\n"
		      << result.out << "\nstderr:\n"
		      << result.err;
}

Child::Child(const vs_command &command)
{
	check(vs_start_command(&command, &child), command.line);
}

Child::~Child()
{
	vs_result result{};

	if (finished)
		return;
	vs_cancel_command(&child);
	vs_finish_command(&child, &result);
	free(result.out);
	free(result.err);
}

pid_t Child::pid() const
{
	return child.pid;
}

std::string Child::out_so_far() const
{
	return take(vs_read_all(child.out));
}

Result Child::finish()
{
	vs_result result{};

	finished = true;
	check(vs_finish_command(&child, &result), "waiting for a command");
	return { result.status, result.timed_out, result.leftovers, take(result.out),
		 take(result.err) };
}

Scratch::Scratch()
{
	char made[PATH_MAX];

	check(vs_make_scratch(made), "making a scratch folder");
	dir = made;
}

Scratch::~Scratch()
{
	// A folder that tests share is destroyed after the last of them.
	if (testing::UnitTest::GetInstance()->Failed() || std::uncaught_exceptions() ||
	    getenv("VERBSCOPE_KEEP"))
		printf("Kept %s\n", dir.c_str());
	else
		vs_remove_tree(dir.c_str());
}

std::string Scratch::path(const std::string &name) const
{
	return name == "." ? dir : dir + "/" + name;
}

bool Scratch::exists(const std::string &name) const
{
	return !access(path(name).c_str(), F_OK);
}

std::string Scratch::read(const std::string &name) const
{
	std::ifstream file(path(name));
	std::ostringstream text;

	check(file ? 0 : -errno, path(name));
	text << file.rdbuf();
	return text.str();
}

void Scratch::write(const std::string &name, const std::string &text) const
{
	std::ofstream file(path(name));

	check(file << text << std::flush ? 0 : -errno, path(name));
}

Child Scratch::start(const std::string &line, int limit_s) const
{
	return Child({ with_path(VS_BUILD_DIR, line).c_str(), dir.c_str(), limit_s, false });
}

Result Scratch::run(const std::string &line, int limit_s) const
{
	return start(line, limit_s).finish();
}

Result Scratch::must(const std::string &line, int limit_s) const
{
	Result result = run(line, limit_s);

	if (result.status || result.timed_out)
		throw std::runtime_error(line + "\n" + testing::PrintToString(result));
	return result;
}

Result Scratch::run_as_user(const std::string &line, int limit_s) const
{
	if (!exists(".tree"))
		must("mkdir .tree && cp -r " + built("") +
		     "{bin,lib,programs} .tree && chmod -R a+rX .tree");
	return Child({ with_path(path(".tree"), line).c_str(), dir.c_str(), limit_s, true })
		.finish();
}

Result Scratch::run_in_guest(const std::string &script, int limit_s) const
{
	return run(source("tests/lab/rdma-vm") + " -t " + std::to_string(limit_s) + " " +
			   quote(with_path(VS_BUILD_DIR, script)),
		   limit_s + LIMIT_S);
}

Result Scratch::record(const std::string &trace, const std::string &job,
		       const std::string &options) const
{
	return run("exec verbscope record -o " + quote(trace) + " " + options + " -- " + job);
}

Json Scratch::diagnose(const std::string &trace) const
{
	Result result = run("verbscope diagnose --json " + quote(trace));

	if (result.out.empty())
		throw std::runtime_error("no verdict: " + testing::PrintToString(result));
	return Json::parse(result.out);
}

std::vector<Json> Scratch::replay(const std::string &trace, const std::string &options) const
{
	Result result = must("verbscope replay --json " + options + " " + quote(trace));

	return Json::parse(result.out)["events"].items();
}

Mpi::Mpi(const std::string &name)
{
	vs_mpi_stack stack{};

	if (const char *why = vs_find_mpi_stack(name.c_str(), &stack)) {
		missing = name + ": " + why;
		return;
	}
	cc = stack.cc;
	fortran = stack.fortran;
	launcher = stack.launcher;
	soft_roce = stack.soft_roce;
}

std::string Mpi::run(int ranks, const std::string &program) const
{
	return launcher + " -n " + std::to_string(ranks) + " " + program;
}

std::string missing_guest()
{
	std::string line = source("tests/lab/rdma-vm") + " -p";
	Result result = Child({ line.c_str(), "/", GUEST_LIMIT_S, false }).finish();

	return result.status ? "no Soft-RoCE guest: " + result.err : "";
}

bool may_skip()
{
	const char *strict = getenv("VERBSCOPE_NO_SKIPS");

	return !strict || std::string(strict) != "1";
}

std::string missing_program(const std::string &name)
{
	std::string line = "command -v " + quote(name);

	return Child({ line.c_str(), "/", LIMIT_S, false }).finish().status
		       ? name + " is not installed"
		       : "";
}

std::string source(const std::string &path)
{
	return quote(VS_SOURCE_DIR "/" + path);
}

std::string built(const std::string &path)
{
	return quote(VS_BUILD_DIR "/" + path);
}

std::string quote(const std::string &word)
{
	std::string quoted = "'";

	for (char letter : word)
		quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
	return quoted + "'";
}

std::vector<Json> named(const std::vector<Json> &events, const std::string &name, int rank)
{
	std::vector<Json> found;

	for (const Json &event : events)
		if (event["event"].str() == name &&
		    (rank < 0 || (!event["rank"].is_null() && event["rank"].num() == rank)))
			found.push_back(event);
	return found;
}

bool contains(const std::string &text, const std::string &part)
{
	return text.find(part) != std::string::npos;
}

bool eventually(const std::function<bool()> &condition, int limit_s)
{
	auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(limit_s);

	while (!condition()) {
		if (std::chrono::steady_clock::now() > deadline)
			return false;
		usleep(20000);
	}
	return true;
}

} // namespace vs
