/* Whether a command would run on the bundled MPI, judged before it starts. */
#ifndef VS_TRANSPORT_TOOLS_PROGRAMS_H
#define VS_TRANSPORT_TOOLS_PROGRAMS_H

#include <limits.h>
#include <stdbool.h>

enum vs_abi { VS_UNKNOWN_ABI, VS_MPICH_ABI, VS_STANDARD_ABI };
enum { VS_REFUSED = 125, VS_NOT_FOUND = 127 };

/* Prints "verbscope-mpirun: ..." and exits. */
__attribute__((noreturn, format(printf, 2, 3))) void vs_quit(int status, const char *format, ...);

/* As a shell would find it, and failing that in the current folder, as Hydra does. */
bool vs_find_program(const char *name, char path[PATH_MAX]);

/*
 * Quits unless one of the words is a script, or a program that would load the library in `folder`,
 * which must lead LD_LIBRARY_PATH. With `is_trusted`, it is enough that none has another MPI.
 */
enum vs_abi vs_check_command(char *const *words, int count, const char *folder, bool is_trusted);

/* The value for LD_PRELOAD that adds the library's names. */
char *vs_preloads(const char *folder, bool is_standard);

#endif
