#include "tests/structure/tree.hpp"

#include <filesystem>
#include <fstream>
#include <regex>
#include <set>
#include <sstream>

namespace fs = std::filesystem;

namespace vs
{

std::string read_source(const std::string &path)
{
	std::ifstream file(VS_SOURCE_DIR "/" + path);
	std::ostringstream text;

	if (!file)
		throw std::runtime_error("cannot read " + path);
	text << file.rdbuf();
	return text.str();
}

static Tree read_product()
{
	const std::set<fs::path> others = { "examples", "tests" },
				 extensions = { ".c", ".cpp", ".def", ".h", ".hpp", ".in" };
	Tree tree;

	for (const fs::path &top : fs::directory_iterator(VS_SOURCE_DIR)) {
		if (others.count(top.filename()) || !fs::exists(top / "CMakeLists.txt"))
			continue;
		for (const fs::path &file : fs::recursive_directory_iterator(top)) {
			const std::string path = file.lexically_relative(VS_SOURCE_DIR);

			if (extensions.count(file.extension()))
				tree[path] = read_source(path);
		}
	}
	return tree;
}

const Tree &product()
{
	static const Tree tree = read_product();

	return tree;
}

Lines lines_of(const std::string &text)
{
	std::istringstream stream(text);
	Lines lines;

	for (std::string line; std::getline(stream, line);)
		lines.push_back(line);
	return lines;
}

std::string top_folder(const std::string &path)
{
	return path.substr(0, path.find('/'));
}

std::vector<Include> includes_in(const Tree &tree)
{
	const std::regex directive(R"(^\s*#\s*include\s*(["<])([^">]+))");
	std::set<std::string> tops;
	std::vector<Include> includes;

	for (const auto &[file, text] : tree)
		tops.insert(top_folder(file));
	for (const auto &[file, text] : tree) {
		int number = 0;

		for (const std::string &line : lines_of(text)) {
			std::smatch match;

			number++;
			if (line.find("include") == std::string::npos ||
			    !std::regex_search(line, match, directive))
				continue;

			const std::string name = match[2];
			const std::string beside =
				(fs::path(file).parent_path() / name).lexically_normal();
			const bool quoted = match[1] == "\"";

			if (quoted || tops.count(top_folder(name)))
				includes.push_back({ file,
						     quoted && tree.count(beside) ? beside : name,
						     file + ":" + std::to_string(number) });
		}
	}
	return includes;
}

} // namespace vs
