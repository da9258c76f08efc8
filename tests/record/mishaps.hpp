// What the tests that run mishaps.c share.
#ifndef VS_TESTS_RECORD_MISHAPS_HPP
#define VS_TESTS_RECORD_MISHAPS_HPP

#include "tests/cluster/expect.hpp"

#include <gmock/gmock.h>

using testing::HasSubstr;
using testing::Not;

namespace vs
{

// "mishaps.c:12", for the line whose comment is that word.
inline std::string mishap_at(const Scratch &dir, const std::string &word)
{
	return "mishaps.c:" +
	       dir.must("grep -nF '/* " + word + " */' " + source("tests/record/mishaps.c") +
			" | cut -d: -f1 | tr -d '\\n'")
		       .out;
}

} // namespace vs

#endif
