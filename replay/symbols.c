#include "replay/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_BUILD_ID 64

struct file {
	Dwfl *session;
	Dwfl_Module *module; /* NULL if the file is of no use */
};

struct vs_symbols {
	struct vs_map files;
	struct vs_pool pool;
	VS_ARRAY(const char *) problems;
};

struct vs_symbols *vs_symbols_new(void)
{
	return VS_NEW(struct vs_symbols);
}

static void free_file(void *value)
{
	dwfl_end(((struct file *)value)->session);
	free(value);
}

void vs_symbols_free(struct vs_symbols *symbols)
{
	vs_map_clear(&symbols->files, free_file);
	vs_pool_clear(&symbols->pool);
	free(symbols->problems.at);
	free(symbols);
}

const char *vs_symbols_problem(const struct vs_symbols *symbols, size_t index)
{
	return index < symbols->problems.len ? symbols->problems.at[index] : NULL;
}

struct vs_pool *vs_symbols_pool(struct vs_symbols *symbols)
{
	return &symbols->pool;
}

static bool is_same_build(Dwfl_Module *module, const char *build_id)
{
	char text[2 * MAX_BUILD_ID + 1] = "";
	const unsigned char *bits;
	GElf_Addr address;
	int length = dwfl_module_build_id(module, &bits, &address);

	for (size_t i = 0; (int)i < length && i < MAX_BUILD_ID; i++)
		snprintf(text + 2 * i, 3, "%02x", bits[i]);
	return !*build_id || !strcmp(text, build_id);
}

/* Returns NULL, or what is wrong with the file. */
static const char *open_file(struct file *file, const char *path, const char *build_id)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return "is not on this machine";
	file->session = dwfl_begin(&callbacks);
	if (!file->session)
		vs_out_of_memory();
	file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
	dwfl_report_end(file->session, NULL, NULL);
	if (!file->module)
		return "cannot be read";
	if (is_same_build(file->module, build_id))
		return NULL;
	file->module = NULL;
	return "has been rebuilt since the run";
}

static Dwfl_Module *module_for(struct vs_symbols *symbols, const char *path, const char *build_id)
{
	struct vs_key key =
		VS_KEY(vs_digest(path, strlen(path)), vs_digest(build_id, strlen(build_id)));
	struct file *file = vs_map_get(&symbols->files, key);
	const char *problem;

	if (file)
		return file->module;
	file = vs_map_ensure(&symbols->files, key, sizeof(*file));
	problem = open_file(file, path, build_id);
	if (problem)
		VS_PUSH(symbols->problems,
			vs_text(&symbols->pool, "%s %s, so it gives no source lines", path,
				problem));
	return file->module;
}

const char *vs_symbols_function(struct vs_symbols *symbols, const char *path, const char *build_id,
				uint64_t address)
{
	size_t problems = symbols->problems.len;
	Dwfl_Module *module = module_for(symbols, path, build_id);
	const char *name = module ? dwfl_module_addrname(module, address) : NULL;

	symbols->problems.len = problems;
	if (!name)
		return NULL;
	/* As it is called: not __pthread_mutex_lock@GLIBC_2.2.5. */
	name += strncmp(name, "__", 2) ? 0 : strspn(name, "_");
	return vs_text(vs_symbols_pool(symbols), "%.*s", (int)strcspn(name, "@"), name);
}

/* dwfl_module_addrdie() needs .debug_aranges, which clang does not write. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = NULL;

	while ((unit = dwfl_module_nextcu(module, unit, bias)))
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

static struct vs_frame caller_of_inlined(Dwarf_Die *unit, Dwarf_Die *scope)
{
	struct vs_frame frame = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (!dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &line) &&
	    !dwarf_getsrcfiles(unit, &files, NULL)) {
		frame.file = dwarf_filesrc(files, file, NULL, NULL);
		frame.line = (int)line;
	}
	return frame;
}

static size_t add_inlined(Dwarf_Die *unit, Dwarf_Addr address, struct vs_frame *frames, size_t room)
{
	const char *outermost = frames[0].function;
	Dwarf_Die *innermost = NULL, *scopes = NULL;
	size_t count = 1;
	int depth = 0;

	/*
	 * The first call follows an inlined function to its definition; the
	 * second, to its callers.
	 */
	if (dwarf_getscopes(unit, address, &innermost) > 0)
		depth = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < depth && count < room; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		frames[count - 1].function = dwarf_diename(&scopes[i]);
		frames[count] = caller_of_inlined(unit, &scopes[i]);
		frames[count++].function = outermost;
	}
	free(innermost);
	free(scopes);
	return count;
}

size_t vs_symbols_look_up(struct vs_symbols *symbols, const char *path, const char *build_id,
			  uint64_t address, struct vs_frame *frames, size_t room)
{
	Dwfl_Module *module = module_for(symbols, path, build_id);
	Dwarf_Line *line;
	Dwarf_Addr bias;
	Dwarf_Die *unit;

	frames[0] = (struct vs_frame){ 0 };
	if (!module)
		return 1;
	frames[0].function = dwfl_module_addrname(module, address);
	unit = unit_at(module, address, &bias);
	line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
	if (!line || dwarf_lineno(line, &frames[0].line))
		return 1;
	frames[0].file = dwarf_linesrc(line, NULL, NULL);
	return add_inlined(unit, address - bias, frames, room);
}
