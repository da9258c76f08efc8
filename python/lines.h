/* A code object's table from instructions to lines, which has had three forms. */
#ifndef VS_PYTHON_LINES_H
#define VS_PYTHON_LINES_H

#include "python/layout.h"

/* `offset` is in bytes of bytecode. 0 where the instruction has no line. */
int vs_python_line(const struct vs_python *python, uint64_t code, int64_t offset);

#endif
