/*
 * Shows a hook's name to the loader only while a library after the preload defines that name too.
 * Programs test whether a function exists, and must get the answer that they would without us.
 *
 * A name is hidden by giving it, in our own table of symbol versions, a version that nobody asks
 * for. Weak references, strong ones and dlsym then all fail in the loader's own way, and a name
 * that is shown binds straight to its hook. The lock is that of dl_iterate_phdr.
 */
#ifndef VS_INTERPOSE_EXPORTS_NAMES_H
#define VS_INTERPOSE_EXPORTS_NAMES_H

#include <stdbool.h>

/*
 * Exports `function`, whose own name begins with vs_dormant_, as `name`. That stays hidden until
 * vs_names_start(), so nothing can reach it before the preload is relocated.
 */
#define VS_DORMANT(function, name) __asm__(".symver " #function ", " #name "@VERBSCOPE_HIDDEN")

/* For the modules that the program starts with. Until it has succeeded, the rest does nothing. */
void vs_names_start(void);
/* Catches up with the modules that have been mapped or unmapped since. */
void vs_names_update(void);

/* Whether we hook `name`, and it comes and goes with libraries that are opened later. */
bool vs_name_varies(const char *name);
/* Whether any such name is shown. */
bool vs_names_may_be_stale(void);
/* Whether it is hidden for good, because a second copy of its library has been loaded. */
bool vs_name_has_copies(const char *name);
/* The same for any name of such a library, hooked or not. It may say true in vain. */
bool vs_name_may_have_copies(const char *name);
/* The next definition of a name that we export, in any scope; or NULL. */
void *vs_name_next(const char *name);

bool vs_loaded_at_start(const void *address);

#endif
