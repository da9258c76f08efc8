/* The Python that the program runs in, if any: a thread's Python stack, and an uncaught exception.
 */
#ifndef VS_INTERPOSE_PYTHON_H
#define VS_INTERPOSE_PYTHON_H

#include "python/frames.h"

#define VS_PYTHON_TEXT_SIZE 3072

/* Whether there is a CPython of a known release. It does not change after vs_find_python(). */
extern bool vs_has_python;

/* As the process attaches, with no lock held. */
void vs_find_python(void);
bool vs_is_interpreter(uint64_t address);

/* Of the calling thread. These need `vs_has_python`, but not the interpreter's lock. */
uint64_t vs_own_python_hash(void);
/* `may_be_broken` is for a signal handler, where a frame may be half made. That costs time. */
void vs_add_own_python_stack(struct vs_python_text *text, bool may_be_broken);

#endif
