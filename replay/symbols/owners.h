/* Whose code a file is, going by its name. */
#ifndef VS_REPLAY_SYMBOLS_OWNERS_H
#define VS_REPLAY_SYMBOLS_OWNERS_H

#include <stdbool.h>

enum vs_code_owner {
	VS_USERS_CODE,
	VS_PACKAGED_CODE, /* built by a package manager, perhaps from the user's sources */
	VS_LIBRARY_CODE,  /* which users call, and do not write */
	VS_INTERPRETER_CODE,
	VS_RUNTIME_CODE, /* of communication, or of the language */
};

enum vs_code_owner vs_owner_of_module(const char *path);
/* One of the first three. */
enum vs_code_owner vs_owner_of_script(const char *path);
/* An extension module, or what ctypes calls through. */
bool vs_is_python_glue(const char *path);

#endif
