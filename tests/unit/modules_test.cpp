// Which of a process's modules an address lies in.
#include "tests/harness/harness.hpp"

extern "C" {
#include "replay/symbols/sites.h"
}

TEST(Modules, OneInTheLoadersGapKeepsItsAddresses)
{
	vs_symbols *symbols = vs_symbols_new();
	vs_code *code = vs_code_new();
	const uint64_t frame = 0x3010;
	vs_ev_stack stack{};
	vs_in_file place{};
	auto load = [&](const char *path, uint64_t start, uint64_t end) {
		vs_ev_module module{};

		module.path = path;
		module.bias = module.start = start;
		module.end = end;
		vs_code_add_module(code, symbols, &module);
	};

	load("/home/libsolver.so", 0x3000, 0x4000);
	load("/lib64/ld-2.28.so", 0x1000, 0x9000);
	stack.id = 1;
	stack.frames = &frame;
	stack.frames_len = 1;
	vs_code_add_stack(code, &stack);

	EXPECT_TRUE(vs_code_locate(code, frame, &place));
	EXPECT_TRUE(vs_code_locate_caller(code, stack.id, &place));
	EXPECT_STREQ(place.path, "/home/libsolver.so");
	EXPECT_FALSE(vs_code_locate(code, 0x1010, &place));
	vs_code_free(code);
	vs_symbols_free(symbols);
}
