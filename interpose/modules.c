#include "interpose/modules.h"

#include "interpose/process.h"
#include "interpose/resolve.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_BUILD_ID 64
/* Below PATH_MAX, as this may run on the small stack of a signal handler. */
#define PATH_SIZE 1024

struct search {
	uint64_t address;
	struct vs_module *module;
};

/* Only segments count: another library may lie between two, as in the loader of RHEL 8. */
static int match_module(struct dl_phdr_info *info, size_t size, void *data)
{
	struct search *search = data;
	struct vs_module module = { .bias = info->dlpi_addr,
				    .start = UINT64_MAX,
				    .name = info->dlpi_name,
				    .segments = info->dlpi_phdr,
				    .segment_count = info->dlpi_phnum };
	bool is_inside = false;

	for (unsigned i = 0; i < module.segment_count; i++) {
		uint64_t start = module.bias + module.segments[i].p_vaddr;

		if (module.segments[i].p_type != PT_LOAD)
			continue;
		module.start = MIN(module.start, start);
		module.end = MAX(module.end, start + module.segments[i].p_memsz);
		is_inside |= search->address - start < module.segments[i].p_memsz;
	}
	*search->module = module;
	return is_inside;
}

bool vs_find_module(uint64_t address, struct vs_module *module)
{
	return dl_iterate_phdr(match_module, &(struct search){ address, module });
}

static void write_hex(char *text, const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		*text++ = "0123456789abcdef"[bytes[i] >> 4];
		*text++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*text = '\0';
}

static void find_build_id(const uint8_t *notes, size_t size, size_t alignment, char *text)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		size_t value = roundup(at + sizeof(*note) + note->n_namesz, alignment);

		if (value + note->n_descsz > size)
			return;
		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof("GNU") &&
		    !memcmp(note + 1, "GNU", sizeof("GNU")) && note->n_descsz <= MAX_BUILD_ID)
			write_hex(text, notes + value, note->n_descsz);
		at = roundup(value + note->n_descsz, alignment);
	}
}

/* The trace is read from another folder, so a relative name is no use. */
static const char *absolute_path(const char *name, char *path)
{
	size_t length;

	if (!*name) {
		vs_program_path(path, PATH_SIZE);
		return path;
	}
	if (*name == '/' || !strchr(name, '/') || !getcwd(path, PATH_SIZE))
		return name;
	length = strlen(path);
	if (length + 1 + strlen(name) >= PATH_SIZE)
		return name;
	stpcpy(stpcpy(path + length, "/"), name);
	return path;
}

void vs_emit_module(const struct vs_module *module)
{
	char build_id[2 * MAX_BUILD_ID + 1] = "", path[PATH_SIZE];

	for (unsigned i = 0; i < module->segment_count; i++) {
		const ElfW(Phdr) *segment = &module->segments[i];

		if (segment->p_type == PT_NOTE)
			find_build_id((const uint8_t *)(module->bias + segment->p_vaddr),
				      segment->p_memsz, segment->p_align == 8 ? 8 : 4, build_id);
	}
	vs_emit_as(vs_self.tid, vs_self.call,
		   VS_EVENT(module, .pid = (uint32_t)getpid(), .bias = module->bias,
			    .start = module->start, .end = module->end,
			    .path = absolute_path(module->name, path), .build_id = build_id));
}
