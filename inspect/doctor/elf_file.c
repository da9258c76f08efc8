#include "inspect/doctor/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct section {
	Elf_Scn *place;
	GElf_Shdr header;
	Elf_Data *data;
};

/* Steps on to the next of that type. It starts out zeroed. */
static bool next_section(const struct vs_elf_file *file, GElf_Word type, struct section *section)
{
	while ((section->place = elf_nextscn(file->elf, section->place))) {
		if (!gelf_getshdr(section->place, &section->header) ||
		    section->header.sh_type != type)
			continue;
		section->data = elf_getdata(section->place, NULL);
		if (section->data && section->data->d_buf)
			return true;
	}
	return false;
}

static void read_kind(struct vs_elf_file *file, const GElf_Ehdr *header)
{
	struct section dynamic = { 0 };
	GElf_Dyn entry;

	file->is_program = header->e_type == ET_EXEC;
	if (!next_section(file, SHT_DYNAMIC, &dynamic))
		return;
	for (int i = 0; gelf_getdyn(dynamic.data, i, &entry); i++) {
		file->needs_libraries |= entry.d_tag == DT_NEEDED;
		file->is_program |= entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE;
	}
}

const char *vs_open_elf(struct vs_elf_file *file, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	GElf_Ehdr header;
	bool is_readable;

	*file = (struct vs_elf_file){ path, basename(path), NULL, false, false };
	if (fd < 0)
		return strerror(errno);
	elf_version(EV_CURRENT);
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* A job may have more libraries than this process may have open files. */
	is_readable = file->elf && !elf_cntl(file->elf, ELF_C_FDREAD);
	close(fd);
	if (!is_readable || !gelf_getehdr(file->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN) ||
	    !elf_nextscn(file->elf, NULL)) {
		vs_close_elf(file);
		return "it is no compiled program or shared library, or it has no sections";
	}
	read_kind(file, &header);
	return NULL;
}

void vs_close_elf(struct vs_elf_file *file)
{
	elf_end(file->elf);
	file->elf = NULL;
}

/* Its index in the file's table of that type, or 0. */
static size_t find_symbol(const struct vs_elf_file *file, GElf_Word type, const char *function,
			  GElf_Sym *symbol)
{
	struct section table = { 0 };

	if (!next_section(file, type, &table))
		return 0;
	for (int i = 1; gelf_getsym(table.data, i, symbol); i++)
		if (!strcmp(elf_strptr(file->elf, table.header.sh_link, symbol->st_name) ?: "",
			    function))
			return (size_t)i;
	return 0;
}

enum vs_linkage vs_linkage_of(const struct vs_elf_file *file, const char *function)
{
	GElf_Sym symbol;

	if (find_symbol(file, SHT_DYNSYM, function, &symbol))
		return symbol.st_shndx == SHN_UNDEF ? VS_IMPORTED : VS_EXPORTED;
	return find_symbol(file, SHT_SYMTAB, function, &symbol) && symbol.st_shndx != SHN_UNDEF
		       ? VS_HIDDEN
		       : VS_NOT_LINKED;
}

bool vs_calls_through_loader(const struct vs_elf_file *file, const char *function)
{
	GElf_Sym symbol;
	size_t index = find_symbol(file, SHT_DYNSYM, function, &symbol);
	GElf_Rela slot;

	for (struct section slots = { 0 }; index && next_section(file, SHT_RELA, &slots);)
		for (int i = 0;
		     slots.header.sh_flags & SHF_ALLOC && gelf_getrela(slots.data, i, &slot); i++)
			if (GELF_R_SYM(slot.r_info) == index)
				return true;
	return false;
}

bool vs_has_text(const struct vs_elf_file *file, const char *text)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return false;
	for (struct section each = { 0 }; next_section(file, SHT_PROGBITS, &each);)
		if (!strcmp(elf_strptr(file->elf, names, each.header.sh_name) ?: "", ".rodata"))
			return memmem(each.data->d_buf, each.data->d_size, text, strlen(text));
	return false;
}
