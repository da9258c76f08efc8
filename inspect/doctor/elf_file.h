/* What a program or a library says of itself on disk. None of its code is run. */
#ifndef VS_INSPECT_DOCTOR_ELF_FILE_H
#define VS_INSPECT_DOCTOR_ELF_FILE_H

#include <libelf.h>
#include <stdbool.h>

struct vs_elf_file {
	const char *path, *name; /* borrowed; the second is the last part of the first */
	Elf *elf;
	bool is_program; /* and not a library */
	bool needs_libraries;
};

/* Returns NULL, or why it cannot be read. */
const char *vs_open_elf(struct vs_elf_file *file, const char *path);
void vs_close_elf(struct vs_elf_file *file);

enum vs_linkage { VS_NOT_LINKED, VS_IMPORTED, VS_HIDDEN, VS_EXPORTED };

/* A stripped file does not tell what it hides. */
enum vs_linkage vs_linkage_of(const struct vs_elf_file *file, const char *function);
/* Whether its own calls of that function go through the loader. */
bool vs_calls_through_loader(const struct vs_elf_file *file, const char *function);
/* Among its constants. */
bool vs_has_text(const struct vs_elf_file *file, const char *text);

#endif
