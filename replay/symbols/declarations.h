/* What DWARF says of one variable: its name, its type and where it lies. */
#ifndef VS_REPLAY_SYMBOLS_DECLARATIONS_H
#define VS_REPLAY_SYMBOLS_DECLARATIONS_H

#include <elfutils/libdw.h>

/* The numbers that a scalar or an array is made of. A complex number is two reals. */
struct vs_elements {
	enum vs_number { VS_NO_NUMBER, VS_INTEGER, VS_REAL } number;
	unsigned size;
	const char *name;
};

struct vs_declaration {
	const char *name;
	uint64_t size;
	struct vs_elements elements;
	enum vs_base { VS_NO_BASE, VS_FROM_ZERO, VS_FROM_SP, VS_FROM_FP, VS_FROM_CFA } base;
	uint64_t offset;
};

/* What a function's variables are placed from at `pc`. */
enum vs_base vs_frame_base(Dwarf_Die *function, Dwarf_Addr pc);
/* False unless it has a name, a fixed size and one place at `pc`. Its strings are the file's. */
bool vs_read_declaration(Dwarf_Die *variable, Dwarf_Addr pc, enum vs_base frame_base,
			 struct vs_declaration *declaration);

#endif
