#include "replay/symbols/variables.h"

#include "replay/symbols/symbols.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#define MAX_DEPTH 64
/* So many entries are read in search of a global that the caller's own unit does not define. */
#define MAX_ENTRIES 200000

struct symbol {
	uint64_t address, size;
	const char *name;
};

struct global {
	struct vs_declaration declaration;
	const Dwarf_Die *unit;
	bool is_in_function;
};

struct local {
	struct vs_declaration declaration;
	bool is_in_scope;
};

/* A call instruction. */
struct call {
	Dwarf_Die *unit; /* or NULL */
	Dwarf_Addr pc;	 /* as DWARF counts */
	bool has_locals;
	VS_ARRAY(struct local) locals; /* of the whole function around it */
};

struct program {
	Dwfl_Module *module;
	Dwarf_Addr bias;
	bool has_symbols, has_all_units;
	VS_ARRAY(struct symbol) symbols; /* of data, by address */
	struct vs_map units;		 /* whose globals have been read */
	struct vs_map globals, calls;	 /* by address */
	size_t entries;			 /* read for globals */
};

#define EACH_CHILD(child, parent) \
	for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) ? NULL : &(child); more; \
	     more = dwarf_siblingof(&(child), &(child)) ? NULL : more)

static void free_call(void *call)
{
	free(((struct call *)call)->locals.at);
	free(call);
}

static void free_program(void *value)
{
	struct program *program = value;

	free(program->symbols.at);
	vs_map_clear(&program->units, NULL);
	vs_map_clear(&program->globals, free);
	vs_map_clear(&program->calls, free_call);
	free(program);
}

void vs_variables_clear(struct vs_variables *variables)
{
	vs_map_clear(&variables->programs, free_program);
}

/* Without a build ID, a program may have changed unnoticed. */
static struct program *program_of(struct vs_variables *variables, struct vs_symbols *symbols,
				  const struct vs_in_file *place)
{
	Dwfl_Module *module =
		*place->build_id ? vs_symbols_module(symbols, place->path, place->build_id) : NULL;
	struct program *program;

	if (!module)
		return NULL;
	program = vs_map_ensure(&variables->programs, VS_KEY((uintptr_t)module), sizeof(*program));
	program->module = module;
	return program;
}

static struct call *call_at(struct program *program, uint64_t address)
{
	struct call *call = vs_map_get(&program->calls, VS_KEY(address));

	if (call)
		return call;
	call = vs_map_ensure(&program->calls, VS_KEY(address), sizeof(*call));
	call->unit = vs_unit_at(program->module, address, &program->bias);
	call->pc = address - program->bias;
	return call;
}

/* The call that the query's own line makes, if that lies in the file of `place`. */
static const struct call *own_call(struct program *program, const struct vs_buffer_query *query,
				   const struct vs_in_file *place)
{
	struct vs_in_file caller;

	if (!vs_code_locate_caller(query->code, query->site, &caller) ||
	    strcmp(caller.path, place->path) != 0)
		return NULL;
	return call_at(program, caller.address);
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *p = a, *q = b;

	return VS_COMPARE(p->address, q->address) ?: VS_COMPARE(p->size, q->size);
}

/* One that lies within another, as an alias may, is left out. */
static void read_symbols(struct program *program)
{
	int count = dwfl_module_getsymtab(program->module);
	size_t kept = 0;

	program->has_symbols = true;
	for (int i = 0; i < count; i++) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(program->module, i, &symbol, &address,
							   &section, NULL, NULL);

		if (name && section && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size)
			VS_PUSH(program->symbols, (struct symbol){ address, symbol.st_size, name });
	}
	VS_SORT(program->symbols, by_address);
	VS_EACH(symbol, program->symbols) {
		const struct symbol *last = kept ? &program->symbols.at[kept - 1] : NULL;

		if (!last || symbol->address + symbol->size > last->address + last->size)
			program->symbols.at[kept++] = *symbol;
	}
	program->symbols.len = kept;
}

static const struct symbol *symbol_at(struct program *program, uint64_t address)
{
	size_t low = 0, high;

	if (!program->has_symbols)
		read_symbols(program);
	for (high = program->symbols.len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (program->symbols.at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low ||
	    address - program->symbols.at[low - 1].address >= program->symbols.at[low - 1].size)
		return NULL;
	return &program->symbols.at[low - 1];
}

static void add_global(struct program *program, Dwarf_Die *variable, struct global global)
{
	struct global *known;

	if (!vs_read_declaration(variable, 0, VS_NO_BASE, &global.declaration) ||
	    global.declaration.base != VS_FROM_ZERO)
		return;
	known = vs_map_ensure(&program->globals, VS_KEY(global.declaration.offset + program->bias),
			      sizeof(*known));
	if (!known->unit)
		*known = global;
	else if (strcmp(known->declaration.name, global.declaration.name) != 0)
		known->declaration.elements = (struct vs_elements){ 0 };
}

/* The members of a common block are left out, as a call may run on from one to the next. */
static void add_globals(struct program *program, Dwarf_Die *scope, struct global around, int depth)
{
	around.is_in_function |= dwarf_tag(scope) == DW_TAG_subprogram;
	EACH_CHILD(child, scope)
	{
		program->entries++;
		if (dwarf_tag(&child) == DW_TAG_variable)
			add_global(program, &child, around);
		else if (is_scope(dwarf_tag(&child)) && depth < MAX_DEPTH)
			add_globals(program, &child, around, depth + 1);
	}
}

static void read_unit(struct program *program, Dwarf_Die *unit)
{
	if (unit && !vs_map_put(&program->units, VS_KEY((uintptr_t)unit), unit))
		add_globals(program, unit, (struct global){ .unit = unit }, 0);
}

static const struct global *global_at(struct program *program, const struct call *call,
				      uint64_t address)
{
	Dwarf_Die *unit = NULL;

	read_unit(program, call->unit);
	if (!program->has_all_units && !vs_map_get(&program->globals, VS_KEY(address))) {
		program->has_all_units = true;
		program->entries = 0;
		while (program->entries < MAX_ENTRIES &&
		       (unit = dwfl_module_nextcu(program->module, unit, &program->bias)))
			read_unit(program, unit);
	}
	return vs_map_get(&program->globals, VS_KEY(address));
}

/* As gfortran names the storage that variables of different types share. */
static bool is_equivalence(const struct symbol *symbol)
{
	return !strncmp(symbol->name, "equiv.", strlen("equiv.")) || strstr(symbol->name, ".eq.");
}

/* Its size is the symbol's, which covers all of a common block or of a flexible array. */
static bool find_global(struct vs_variables *variables, const struct vs_buffer_query *query,
			struct vs_variable *found)
{
	const struct global *global;
	const struct symbol *symbol;
	const struct call *call;
	struct program *program;
	struct vs_in_file place;

	if (!vs_code_locate(query->code, query->address, &place) ||
	    !(program = program_of(variables, query->symbols, &place)) ||
	    !(symbol = symbol_at(program, place.address)))
		return false;
	*found =
		(struct vs_variable){ .name = symbol->name,
				      .address = query->address - (place.address - symbol->address),
				      .size = symbol->size,
				      .is_in_scope = true };
	call = own_call(program, query, &place);
	global = call && !is_equivalence(symbol) ? global_at(program, call, symbol->address) : NULL;
	if (!global)
		return true;
	found->name = global->declaration.name;
	if (global->declaration.size == symbol->size &&
	    (global->unit == call->unit || !global->is_in_function))
		found->elements = global->declaration.elements;
	return true;
}

static bool find_function(Dwarf_Die *scope, Dwarf_Addr pc, Dwarf_Die *function, int depth)
{
	EACH_CHILD(child, scope)
	{
		if (dwarf_tag(&child) == DW_TAG_subprogram && dwarf_haspc(&child, pc) > 0) {
			*function = child;
			return true;
		}
		if (is_scope(dwarf_tag(&child)) && depth < MAX_DEPTH &&
		    find_function(&child, pc, function, depth + 1))
			return true;
	}
	return false;
}

static void add_locals(struct call *call, Dwarf_Die *scope, enum vs_base frame_base, int depth)
{
	struct local local = { .is_in_scope = dwarf_haspc(scope, call->pc) > 0 };

	EACH_CHILD(child, scope)
	{
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
		    vs_read_declaration(&child, call->pc, frame_base, &local.declaration) &&
		    local.declaration.base != VS_FROM_ZERO)
			VS_PUSH(call->locals, local);
		else if (is_scope(tag) && tag != DW_TAG_subprogram && depth < MAX_DEPTH)
			add_locals(call, &child, frame_base, depth + 1);
	}
}

static void read_locals(struct call *call)
{
	Dwarf_Die function;

	if (!call->has_locals && call->unit && find_function(call->unit, call->pc, &function, 0))
		add_locals(call, &function, vs_frame_base(&function, call->pc), 0);
	call->has_locals = true;
}

static uint64_t address_of(const struct local *local, const struct vs_stack_frame *frame)
{
	enum vs_base base = local->declaration.base;

	return local->declaration.offset + (base == VS_FROM_SP	 ? frame->sp
					    : base == VS_FROM_FP ? frame->fp
								 : frame->cfa);
}

/*
 * DWARF shows no temporary, such as Fortran's copy of a section or a compound literal. A compiler
 * that optimizes may put one in the slot of a variable that is not in use yet.
 */
static bool hides_temporaries(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
	const char *level = NULL;

	if (!producer)
		return true;
	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level ? *level != '0' : !strstr(producer, " -g");
}

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

/* Up to the next variable, or to the end of the frame. */
static uint64_t slot_size(const struct call *call, const struct vs_stack_frame *frame)
{
	uint64_t end = frame->cfa;

	VS_EACH(local, call->locals)
		if (address_of(local, frame) > frame->buffer)
			end = MIN(end, address_of(local, frame));
	return end - frame->buffer;
}

static size_t find_locals(struct vs_variables *variables, const struct vs_buffer_query *query,
			  struct vs_variable *found, size_t room)
{
	const struct call *own;
	struct program *program;
	struct vs_in_file place;
	struct call *call;
	size_t count = 0;

	if (!vs_code_locate(query->code, query->frame->call, &place) ||
	    !(program = program_of(variables, query->symbols, &place)))
		return 0;
	own = own_call(program, query, &place);
	call = call_at(program, place.address);
	read_locals(call);
	VS_EACH(local, call->locals) {
		struct vs_variable variable = { local->declaration.name,
						address_of(local, query->frame),
						local->declaration.size, .is_on_stack = true,
						.is_in_scope = local->is_in_scope };

		if (query->address - variable.address >= variable.size)
			continue;
		if (count == room)
			return 0;
		if (variable.address == query->address && hides_temporaries(call->unit))
			variable.temporary_size = slot_size(call, query->frame);
		variable.has_few_temporaries = is_c(call->unit);
		if (own && own->unit == call->unit &&
		    (!variable.temporary_size || variable.has_few_temporaries))
			variable.elements = local->declaration.elements;
		found[count++] = variable;
	}
	return count;
}

size_t vs_variables_at(struct vs_variables *variables, const struct vs_buffer_query *query,
		       struct vs_variable *found, size_t room)
{
	return query->frame ? find_locals(variables, query, found, room)
			    : find_global(variables, query, found);
}
