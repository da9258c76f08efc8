// The product's sources as text. A rule is a function from text to complaints, so each is also
// tested on a few lines that break it.
#ifndef VS_TESTS_STRUCTURE_TREE_HPP
#define VS_TESTS_STRUCTURE_TREE_HPP

#include <map>
#include <string>
#include <vector>

namespace vs
{

using Lines = std::vector<std::string>;
// Each file's text, by its path from the top of the checkout.
using Tree = std::map<std::string, std::string>;

struct Include {
	std::string file, header; // both from the top of the checkout
	std::string place;	  // "FILE:LINE"
};

// Throws if the checkout has no such file.
std::string read_source(const std::string &path);
// The sources in every top folder that the build knows, but for tests/ and examples/.
const Tree &product();

Lines lines_of(const std::string &text);
std::string top_folder(const std::string &path);
// Those of the tree's own headers, generated ones too.
std::vector<Include> includes_in(const Tree &tree);

} // namespace vs

#endif
