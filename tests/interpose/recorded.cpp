#include "tests/interpose/recorded.hpp"

#include <fstream>
#include <iterator>
#include <sstream>

namespace vs
{

Recorded::Recorded(const std::string &job, const std::string &options, int status)
{
	record(job, options, status);
}

void Recorded::record(const std::string &job, const std::string &options, int status)
{
	dir.must("rm -rf t");
	result = dir.record("t", job, options);
	if (result.status != status)
		throw std::runtime_error(job + ": " + testing::PrintToString(result));
	events = dir.replay("t");
}

std::vector<Json> Recorded::all(const std::string &event, int rank) const
{
	return named(events, event, rank);
}

Json Recorded::only(const std::string &event) const
{
	std::vector<Json> found = all(event);

	if (found.size() != 1)
		throw std::runtime_error(std::to_string(found.size()) + " events " + event);
	return found[0];
}

static std::string plain(const Json &value)
{
	std::string text;

	for (char letter : value.dump())
		if (letter != '"' && letter != ' ' && letter != '\n')
			text += letter;
	return text;
}

Strings Recorded::table(const std::string &event, const std::string &fields, int rank) const
{
	Strings rows;

	for (const Json &each : all(event, rank)) {
		std::istringstream names(fields);
		std::string row;

		for (std::string name; names >> name;)
			row += " " + plain(name == "site" || name == "mpi_call"
						   ? each[name]
						   : each["fields"][name]);
		rows.push_back(row.substr(1));
	}
	return rows;
}

std::vector<long long> Recorded::printed() const
{
	std::istringstream out(result.out);

	return { std::istream_iterator<long long>(out), {} };
}

std::string library(const std::string &name)
{
	return built("programs/lib" + name + ".so");
}

std::string line_of(const std::string &path, const std::string &part)
{
	std::ifstream file(VS_SOURCE_DIR "/tests/interpose/" + path);
	int number = 1;

	for (std::string line; std::getline(file, line); number++)
		if (contains(line, part))
			return path.substr(path.rfind('/') + 1) + ":" + std::to_string(number);
	throw std::runtime_error("no " + part + " in " + path);
}

} // namespace vs
