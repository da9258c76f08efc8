#include "tests/record/babeltrace.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

extern "C" {
#include "base/procfs.h"
}

namespace vs
{

static std::string after(const std::string &line, const std::string &marker)
{
	size_t at = line.find(marker);

	if (at == std::string::npos)
		throw std::runtime_error("no '" + marker + "' in: " + line);
	return line.substr(at + marker.size());
}

long long Printed::num(const std::string &field) const
{
	return std::stoll(after(line, " " + field + " = "), nullptr, 0);
}

std::string Printed::str(const std::string &field) const
{
	std::string rest = after(after(line, " " + field + " = "), "\"");

	return rest.substr(0, rest.find('"'));
}

std::vector<unsigned long long> Printed::nums(const std::string &field) const
{
	std::vector<unsigned long long> values(num("_" + field + "_length"));
	std::string list = after(line, " " + field + " = ");

	for (size_t i = 0; i < values.size(); i++)
		values[i] = std::stoull(after(list, "[" + std::to_string(i) + "] = "), nullptr, 0);
	return values;
}

Printout::Printout(const Scratch &dir, const std::string &trace, const std::string &filter)
{
	std::istringstream text(
		dir.must("set -o pipefail; babeltrace2 " + quote(trace) + " | " + filter).out);

	// [time] (+delta) host verbscope:NAME: { cpu_id = 0 }, { fields }
	for (std::string line; std::getline(text, line);) {
		std::string name = after(line, " verbscope:");

		events.push_back({ name.substr(0, name.find(':')), line });
	}
}

std::vector<Printed> Printout::all(const std::string &name) const
{
	std::vector<Printed> found;

	std::copy_if(events.begin(), events.end(), std::back_inserter(found),
		     [&](const Printed &event) {
			     return event.name == name || event.name == name + "_1";
		     });
	return found;
}

Printed Printout::only(const std::string &name) const
{
	std::vector<Printed> found = all(name);

	if (found.size() != 1)
		throw std::runtime_error(std::to_string(found.size()) + " of " + name + " in " +
					 outline());
	return found[0];
}

std::string Printout::outline() const
{
	std::string text, last;

	for (const Printed &event : events) {
		if (event.name != last)
			text += (text.empty() ? "" : " ") + event.name;
		last = event.name;
	}
	return text;
}

int await_ready(const Child &child, int count)
{
	std::string out;

	if (!eventually([&] {
		    out = child.out_so_far();
		    return std::count(out.begin(), out.end(), '\n') >= count;
	    }))
		throw std::runtime_error("the ranks never got ready: " + out);
	return std::stoi(after(out, "ready "));
}

char state_of(int pid)
{
	vs_proc_stat stat{};

	return vs_read_proc_stat(pid, &stat) ? '\0' : stat.state;
}

const std::string BELOW = "below() { local p; for p in $(pgrep -P $1); do "
			  "[[ $(ps -o comm= -p $p) != $2* ]] || echo $p; below $p $2; done; }; ";

std::string in_container(const std::string &line)
{
	return "unshare -rm bash -c " +
	       quote("mount -t tmpfs -o size=2G tmpfs /dev/shm && " + line);
}

std::string missing_container(const Scratch &dir)
{
	return dir.run(in_container("true")).status ? "cannot mount in a user namespace" : "";
}

testing::AssertionResult says_only(const Result &result, const std::string &part)
{
	if (!result.err.rfind("verbscope: ", 0) && contains(result.err, part) &&
	    result.err.find('\n') + 1 == result.err.size())
		return testing::AssertionSuccess();
	return testing::AssertionFailure() << "expected one line with '" << part << "'\n" << result;
}

} // namespace vs
