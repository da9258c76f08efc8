#include "replay/symbols/symbols.h"

#include "base/elf_names.h"
#include <dwarf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_BUILD_ID 64

struct file {
	const char *name; /* in the tables */
	struct vs_code_file shared;
	Dwfl *session;
	Dwfl_Module *module; /* NULL until it is opened, and if it is of no use */
	const char *problem;
	bool is_reported;
	uint32_t user; /* a process of this host that has loaded it, or 0 */
};

struct vs_symbols {
	struct vs_map files, sites;
	json_t *found, *saved; /* tables of lines.h */
	const char *damaged;   /* a file that should have added to the second */
	struct vs_pool pool;
	VS_ARRAY(const char *) problems;
};

struct vs_symbols *vs_symbols_new(void)
{
	struct vs_symbols *symbols = VS_NEW(struct vs_symbols);

	symbols->found = json_object();
	symbols->saved = json_object();
	return symbols;
}

static void free_file(void *value)
{
	dwfl_end(((struct file *)value)->session);
	free(value);
}

void vs_symbols_free(struct vs_symbols *symbols)
{
	vs_map_clear(&symbols->files, free_file);
	vs_map_clear(&symbols->sites, free);
	json_decref(symbols->found);
	json_decref(symbols->saved);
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

struct vs_map *vs_symbols_sites(struct vs_symbols *symbols)
{
	return &symbols->sites;
}

int vs_symbols_store(const struct vs_symbols *symbols, const char *path)
{
	return json_object_size(symbols->found) ? vs_lines_store(symbols->found, path) : 0;
}

void vs_symbols_load(struct vs_symbols *symbols, const char *path)
{
	if (vs_lines_load(symbols->saved, path) == -EBADMSG)
		symbols->damaged = vs_text(&symbols->pool, "%s", path);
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

static struct file *file_for(struct vs_symbols *symbols, const char *path, const char *build_id)
{
	struct vs_key key =
		VS_KEY(vs_digest(path, strlen(path)), vs_digest(build_id, strlen(build_id)));
	struct file *file = vs_map_ensure(&symbols->files, key, sizeof(*file));
	struct vs_pool *pool = &symbols->pool;

	if (file->name)
		return file;
	file->name = vs_printable(pool, vs_text(pool, "%s:%s", build_id, path));
	file->shared =
		(struct vs_code_file){ vs_text(pool, "%s", path), vs_text(pool, "%s", build_id),
				       vs_owner_of_module(path) };
	return file;
}

struct vs_code_file vs_symbols_file(struct vs_symbols *symbols, const char *path,
				    const char *build_id)
{
	return file_for(symbols, path, build_id)->shared;
}

static Dwfl_Module *module_of(struct file *file, const char *path, const char *build_id)
{
	char other[PATH_MAX + 32];

	if (file->module || file->problem)
		return file->module;
	file->problem = open_file(file, path, build_id);
	/* It lies in a container; or it is the program, and has been rebuilt while that runs. */
	for (int way = 0; way < 2 && file->problem && file->user && *build_id; way++) {
		snprintf(other, sizeof(other), "/proc/%u/%s%s", file->user, way ? "exe" : "root",
			 way ? "" : path);
		dwfl_end(file->session);
		file->session = NULL;
		file->problem = open_file(file, other, build_id) ? file->problem : NULL;
	}
	return file->module;
}

void vs_symbols_note_user(struct vs_symbols *symbols, const char *path, const char *build_id,
			  uint32_t pid)
{
	file_for(symbols, path, build_id)->user = pid;
}

Dwfl_Module *vs_symbols_module(struct vs_symbols *symbols, const char *path, const char *build_id)
{
	return module_of(file_for(symbols, path, build_id), path, build_id);
}

/* dwfl_module_addrdie() needs .debug_aranges, which clang does not write. */
Dwarf_Die *vs_unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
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

/* Adds to the function that is in `frames[0]`. */
static size_t add_lines(Dwfl_Module *module, uint64_t address, struct vs_frame *frames, size_t room)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = vs_unit_at(module, address, &bias);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;

	if (!line || dwarf_lineno(line, &frames[0].line))
		return 1;
	frames[0].file = dwarf_linesrc(line, NULL, NULL);
	return add_inlined(unit, address - bias, frames, room);
}

struct question {
	const char *path, *build_id;
	uint64_t address;
	bool wants_lines;
};

/*
 * A saved line comes first: a program without a build ID may have changed unnoticed. Where none
 * was known then, debug information may have been installed since. Returns 0 if nothing tells.
 */
static size_t answer(struct vs_symbols *symbols, const struct question *asked,
		     struct vs_frame *frames, size_t room)
{
	struct file *file = file_for(symbols, asked->path, asked->build_id);
	size_t count = vs_lines_get(symbols->found, file->name, asked->address, frames, room);

	if (count)
		return count;
	count = vs_lines_get(symbols->saved, file->name, asked->address, frames, room);
	if (count && (asked->wants_lines ? frames[0].file : frames[0].function))
		return count;
	if (!module_of(file, asked->path, asked->build_id))
		return count;
	frames[0] = (struct vs_frame){ .function = vs_elf_name_at(file->module, asked->address) };
	count = asked->wants_lines ? add_lines(file->module, asked->address, frames, room) : 1;
	vs_lines_put(symbols->found, file->name, asked->address, frames, count);
	/* As the table has them, so that each answer is the same. */
	return vs_lines_get(symbols->found, file->name, asked->address, frames, room);
}

/* Of the Itanium C++ ABI, which has no header for C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

const char *vs_demangled(struct vs_pool *pool, const char *name)
{
	const char *symbol = vs_text(pool, "%.*s", (int)strcspn(name, "@"), name);
	char *plain = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, NULL);

	symbol = plain ? vs_text(pool, "%s", plain) : symbol;
	free(plain);
	return symbol;
}

const char *vs_symbols_function(struct vs_symbols *symbols, const char *path, const char *build_id,
				uint64_t address)
{
	struct vs_frame frame = { 0 };
	const char *name;

	answer(symbols, &(struct question){ path, build_id, address, false }, &frame, 1);
	name = frame.function;
	if (!name)
		return NULL;
	/* As it is called: not __pthread_mutex_lock@GLIBC_2.2.5. */
	name += strncmp(name, "__", 2) ? 0 : strspn(name, "_");
	return vs_demangled(&symbols->pool, name);
}

static void report(struct vs_symbols *symbols, struct file *file, const char *path)
{
	struct vs_pool *pool = &symbols->pool;
	const char *loss = "so it gives no source lines";

	if (file->is_reported || !file->problem)
		return;
	if (symbols->damaged)
		loss = vs_text(pool, "and the trace's own lines in %s cannot be read",
			       symbols->damaged);
	else if (json_object_get(symbols->saved, file->name))
		loss = "and the trace has only some of its source lines";
	file->is_reported = true;
	VS_PUSH(symbols->problems, vs_text(pool, "%s %s, %s", path, file->problem, loss));
}

size_t vs_symbols_look_up(struct vs_symbols *symbols, const char *path, const char *build_id,
			  uint64_t address, struct vs_frame *frames, size_t room)
{
	size_t count =
		answer(symbols, &(struct question){ path, build_id, address, true }, frames, room);

	if (count)
		return count;
	report(symbols, file_for(symbols, path, build_id), path);
	frames[0] = (struct vs_frame){ 0 };
	return 1;
}
