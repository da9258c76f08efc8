#include "record/stacks/target.h"

#include "base/aarch64.h"
#include "base/elf_names.h"
#include "record/lttng/tracing.h"
#include "record/stacks/unwind.h"
#include "record/support.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>
#include <uthash.h>

#define DELETED " (deleted)"
#define PAGE 4096
#define MAX_PAGES 32

/* Ranks run the same files, and libdw searches a file's symbols one by one. */
static struct symbol {
	uint64_t key[2];
	char *name;
	UT_hash_handle hh;
} * symbols;

size_t vs_read_target(const struct vs_target *target, uint64_t address, void *to, size_t size)
{
	struct iovec pages[MAX_PAGES];
	size_t count = 0;
	ssize_t got;

	/* A read is cut short only between two of these. */
	for (size_t done = 0; done < size && count < MAX_PAGES; done += pages[count++].iov_len)
		pages[count] = (struct iovec){ (void *)(address + done),
					       MIN(size - done, PAGE - (address + done) % PAGE) };
	got = process_vm_readv(target->thread, &(struct iovec){ to, size }, 1, pages, count, 0);
	return got < 0 ? 0 : (size_t)got;
}

/* As the process sees it, which may be in a container, or have outlived its program's file. */
static int find_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		     char **found, Elf **elf)
{
	const struct vs_target *target = *data;
	char path[PATH_MAX + 32], program[PATH_MAX] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/exe", target ? target->thread : 0);
	if (target &&
	    (readlink(path, program, sizeof(program) - 1) < 0 || strcmp(program, name) != 0))
		snprintf(path, sizeof(path), "/proc/%d/root%s", target->thread, name);
	/* To open a device could change its state. */
	fd = *name == '/' && strncmp(name, "/dev/", strlen("/dev/")) != 0
		     ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
		     : -1;
	if (fd < 0)
		return dwfl_linux_proc_find_elf(module, data, name, base, found, elf);
	*found = strdup(name);
	return fd;
}

/* The standard search may go out to the network. */
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word checksum, char **found)
{
	return -1;
}

/* A module's data is its target, until it has been emitted. */
static int adopt(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start, void *target)
{
	*data = target;
	return DWARF_CB_OK;
}

static int look_for_python(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
			   void *argument)
{
	struct vs_target *target = argument;
	const char *release = strstr(basename(path), "python3");
	uint64_t runtime = 0, version = 0;

	if (fnmatch("?(lib)python3*", basename(path), FNM_EXTMATCH))
		return DWARF_CB_OK;
	for (int i = dwfl_module_getsymtab(module); i-- > 0 && !(runtime && version);) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

		if (name && symbol.st_shndx != SHN_UNDEF && !strcmp(name, VS_PYTHON_RUNTIME))
			runtime = address;
		if (name && symbol.st_shndx != SHN_UNDEF && !strcmp(name, "Py_Version"))
			version = address;
	}
	target->python = (struct vs_python){ .pid = target->thread, .runtime = runtime };
	/* Before 3.11, only the file's name tells the release. */
	target->python.minor = (uint8_t)(vs_python_word(&target->python, version, 0) >> 16);
	if (!version && release[strlen("python3")] == '.')
		target->python.minor = (int)strtol(release + strlen("python3."), NULL, 10);
	target->has_python = runtime && vs_read_python_layout(&target->python);
	return target->has_python ? DWARF_CB_ABORT : DWARF_CB_OK;
}

void vs_open_target(struct vs_target *target, pid_t pid)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = find_file,
						  .find_debuginfo = no_debug_file };

	*target = (struct vs_target){ .pid = pid,
				      .thread = vs_live_thread(pid) ?: pid,
				      .files = dwfl_begin(&callbacks) };
	if (target->files && !dwfl_linux_proc_report(target->files, target->thread) &&
	    !dwfl_report_end(target->files, NULL, NULL) &&
	    !dwfl_getmodules(target->files, adopt, target, 0) && vs_prepare_unwinding(target)) {
		dwfl_getmodules(target->files, look_for_python, target, 0);
		return;
	}
	dwfl_end(target->files);
	target->files = NULL;
}

void vs_close_target(struct vs_target *target)
{
	dwfl_end(target->files);
	vs_clear_mappings(&target->mappings);
	target->files = NULL;
}

static int has_in_path(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
		       void *part)
{
	const char **wanted = part;

	if (*wanted && strstr(path, *wanted))
		*wanted = NULL;
	return DWARF_CB_OK;
}

bool vs_target_maps(struct vs_target *target, const char *part)
{
	dwfl_getmodules(target->files, has_in_path, &part, 0);
	return !part;
}

enum vs_owner vs_owner_at(struct vs_target *target, uint64_t address)
{
	return vs_mapping_at(&target->mappings, target->thread, address).owner;
}

const char *vs_symbol_at(struct vs_target *target, uint64_t address)
{
	Dwfl_Module *module = dwfl_addrmodule(target->files, address);
	struct symbol *symbol;
	Dwarf_Addr start;
	const char *name = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
	uint64_t key[2];

	if (!name)
		return NULL;
	key[0] = vs_hash_text(0, name);
	key[1] = address - start;
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it reads bytes */
	HASH_FIND(hh, symbols, key, sizeof(key), symbol);
	if (!symbol && (symbol = malloc(sizeof(*symbol)))) {
		name = vs_elf_name_at(module, address);
		*symbol =
			(struct symbol){ { key[0], key[1] },
					 .name = name ? strndup(name, strcspn(name, "@")) : NULL };
		HASH_ADD(hh, symbols, key, sizeof(key), symbol);
	}
	return symbol ? symbol->name : NULL;
}

#ifdef __x86_64__
/* An instruction that ends at `end`, and with a distance from there. */
static uint64_t operand_of(const uint8_t *distance, uint64_t end)
{
	int32_t value;

	memcpy(&value, distance, sizeof(value));
	return end + (uint64_t)value;
}

/* Where the address of the callee lies, for a call through the PLT or the GOT; else 0. */
static uint64_t slot_of(const struct vs_target *target, uint64_t end)
{
	uint8_t call[6], stub[11];
	const uint8_t *jump = stub;
	uint64_t start;

	if (vs_read_target(target, end - sizeof(call), call, sizeof(call)) != sizeof(call))
		return 0;
	if (call[0] == 0xff && call[1] == 0x15)
		return operand_of(call + 2, end);
	start = operand_of(call + 2, end);
	if (call[1] != 0xe8 || vs_read_target(target, start, stub, sizeof(stub)) != sizeof(stub))
		return 0;
	jump += memcmp(jump, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4; /* endbr64 */
	jump += *jump == 0xf2;				     /* bnd */
	return jump[0] == 0xff && jump[1] == 0x25
		       ? operand_of(jump + 2, start + (uint64_t)(jump - stub) + 6)
		       : 0;
}
#else
/* So many bits of an instruction from `first` on, as a number with a sign. */
static uint64_t field_of(uint32_t instruction, unsigned first, unsigned bits)
{
	return (uint64_t)((int32_t)(instruction << (32 - first - bits)) >> (32 - bits));
}

/* What `adrp xN, PAGE; ldr xM, [xN, OFFSET]` at that address reads; else 0. */
static uint64_t address_loaded(const uint32_t code[2], uint64_t at)
{
	uint64_t pages = field_of(code[0], 5, 19) << 2 | (code[0] >> 29 & 3);

	if (!VS_IS(ADRP, code[0]) || !VS_IS(LDR, code[1]) || VS_RN(code[1]) != VS_RD(code[0]))
		return 0;
	return (((at >> 12) + pages) << 12) + (code[1] >> 10 & 0xfff) * sizeof(uint64_t);
}

/* Where the address of the callee lies, for a call through the PLT or the GOT; else 0. */
static uint64_t slot_of(const struct vs_target *target, uint64_t end)
{
	uint32_t call[3], stub[3];
	const uint32_t *load;
	uint64_t start;

	if (vs_read_target(target, end - sizeof(call), call, sizeof(call)) != sizeof(call))
		return 0;
	if (VS_IS(BLR, call[2]) && VS_RN(call[2]) == VS_RD(call[1]))
		return address_loaded(call, end - sizeof(call));
	start = end - sizeof(*call) + field_of(call[2], 0, 26) * sizeof(*call);
	if (!VS_IS(BL, call[2]) ||
	    vs_read_target(target, start, stub, sizeof(stub)) != sizeof(stub))
		return 0;
	load = stub + (*stub == VS_BTI_C);
	/* A function of the program's may begin alike, but only the PLT loads into x17. */
	return VS_RD(load[1]) == VS_IP1
		       ? address_loaded(load, start + (uint64_t)(load - stub) * sizeof(*load))
		       : 0;
}
#endif

const char *vs_callee_at(struct vs_target *target, uint64_t call)
{
	uint64_t slot = slot_of(target, call + 1), callee;

	if (!slot || vs_read_target(target, slot, &callee, sizeof(callee)) != sizeof(callee))
		return NULL;
	return vs_symbol_at(target, callee);
}

void vs_emit_module_at(struct vs_target *target, uint64_t address)
{
	Dwfl_Module *module = target->files ? dwfl_addrmodule(target->files, address) : NULL;
	char build_id[129] = "", path[PATH_MAX];
	Dwarf_Addr start, end, bias, where;
	const unsigned char *bits;
	void **data;
	const char *name = dwfl_module_info(module, &data, &start, &end, NULL, NULL, NULL, NULL);
	int length;

	if (!name || !*data || !dwfl_module_getelf(module, &bias))
		return;
	*data = NULL;
	length = dwfl_module_build_id(module, &bits, &where);
	for (size_t i = 0; (int)i < length && 2 * i + 2 < sizeof(build_id); i++)
		snprintf(build_id + 2 * i, 3, "%02x", bits[i]);
	snprintf(path, sizeof(path), "%.*s",
		 (int)(strlen(name) - (fnmatch("*" DELETED, name, 0) ? 0 : strlen(DELETED))), name);
	VS_EMIT(module, .pid = (uint32_t)target->pid, .bias = bias, .start = start, .end = end,
		.path = path, .build_id = build_id);
}
