#include "replay/symbols/declarations.h"

#include <dwarf.h>

#define MAX_DIMENSIONS 16

/* Their numbers in DWARF. */
static enum vs_base base_of_register(Dwarf_Die *die, unsigned number)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), &header))
		return VS_NO_BASE;
	if (header.e_machine == EM_X86_64)
		return number == 7 ? VS_FROM_SP : number == 6 ? VS_FROM_FP : VS_NO_BASE;
	if (header.e_machine == EM_AARCH64)
		return number == 31 ? VS_FROM_SP : number == 29 ? VS_FROM_FP : VS_NO_BASE;
	return VS_NO_BASE;
}

/* NULL unless the expression is a single operation. */
static Dwarf_Op *operation_at(Dwarf_Attribute *attribute, Dwarf_Addr pc)
{
	Dwarf_Op *operations;
	size_t count;

	if (!attribute || dwarf_getlocation_addr(attribute, pc, &operations, &count, 1) != 1)
		return NULL;
	return count == 1 ? operations : NULL;
}

enum vs_base vs_frame_base(Dwarf_Die *function, Dwarf_Addr pc)
{
	Dwarf_Attribute attribute;
	const Dwarf_Op *op = operation_at(dwarf_attr(function, DW_AT_frame_base, &attribute), pc);

	if (op && op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return base_of_register(function, op->atom - DW_OP_reg0);
	return op && op->atom == DW_OP_call_frame_cfa ? VS_FROM_CFA : VS_NO_BASE;
}

static void read_place(Dwarf_Die *variable, Dwarf_Addr pc, enum vs_base frame_base,
		       struct vs_declaration *declaration)
{
	Dwarf_Attribute location, address;
	const Dwarf_Op *op = operation_at(dwarf_attr(variable, DW_AT_location, &location), pc);

	if (!op)
		return;
	declaration->offset = op->number;
	if (op->atom == DW_OP_fbreg)
		declaration->base = frame_base;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		declaration->base = base_of_register(variable, op->atom - DW_OP_breg0);
	else if (op->atom == DW_OP_addr ||
		 (op->atom == DW_OP_addrx && !dwarf_getlocation_attr(&location, op, &address) &&
		  !dwarf_formaddr(&address, &declaration->offset)))
		declaration->base = VS_FROM_ZERO;
}

/* Without its typedefs and qualifiers. `type` may be `die`. */
static bool read_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

static struct vs_elements elements_of(Dwarf_Die type)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding;
	const char *name;
	int size;

	for (int i = 0; i < MAX_DIMENSIONS && dwarf_tag(&type) == DW_TAG_array_type; i++)
		if (!read_type(&type, &type))
			return (struct vs_elements){ 0 };
	size = dwarf_bytesize(&type);
	name = dwarf_diename(&type);
	/* Bytes may hold anything. */
	if (dwarf_tag(&type) != DW_TAG_base_type || size <= 1 || !name ||
	    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding))
		return (struct vs_elements){ 0 };
	switch (encoding) {
	case DW_ATE_boolean:
	case DW_ATE_signed:
	case DW_ATE_unsigned:
		return (struct vs_elements){ VS_INTEGER, (unsigned)size, name };
	case DW_ATE_float:
		return (struct vs_elements){ VS_REAL, (unsigned)size, name };
	case DW_ATE_complex_float:
		return (struct vs_elements){ VS_REAL, (unsigned)size / 2, name };
	default:
		return (struct vs_elements){ 0 };
	}
}

bool vs_read_declaration(Dwarf_Die *variable, Dwarf_Addr pc, enum vs_base frame_base,
			 struct vs_declaration *declaration)
{
	Dwarf_Die type;

	*declaration = (struct vs_declaration){ 0 };
	read_place(variable, pc, frame_base, declaration);
	if (!declaration->base || !read_type(variable, &type) ||
	    dwarf_aggregate_size(&type, &declaration->size))
		return false;
	declaration->name = dwarf_diename(variable);
	declaration->elements = elements_of(type);
	return declaration->name && declaration->size;
}
