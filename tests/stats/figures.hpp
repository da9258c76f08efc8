// Reading the tables of `stats --json`.
#ifndef VS_TESTS_STATS_FIGURES_HPP
#define VS_TESTS_STATS_FIGURES_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

// These columns of each row: "0 1 64; 1 0 32".
inline std::string columns(const Json &table, const std::vector<std::string> &keys)
{
	std::string text;

	for (const Json &row : table.items()) {
		text += text.empty() ? "" : ";";
		for (const std::string &key : keys)
			text += (text.empty() ? "" : " ") +
				(row[key].dump()[0] == '"' ? row[key].str() : row[key].dump());
	}
	return text;
}

// The first row whose `key` has that text.
inline Json row_of(const Json &table, const std::string &key, const std::string &value)
{
	for (const Json &row : table.items())
		if (row[key].str() == value)
			return row;
	throw std::runtime_error("no " + value + " in " + table.dump());
}

} // namespace vs

#endif
