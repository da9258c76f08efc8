/*
 * A thread's Python stack, read without the interpreter's lock. So the thread must be the caller,
 * or stand still. `thread` is the address of its PyThreadState.
 */
#ifndef VS_PYTHON_FRAMES_H
#define VS_PYTHON_FRAMES_H

#include "python/layout.h"

/* A stack as the `python` field of events has it. The buffer is the caller's, and starts as "". */
struct vs_python_text {
	char *at;
	size_t size, used;
};

/* Adds the frames, innermost first, as far as they fit. */
void vs_add_python_stack(struct vs_python_text *text, const struct vs_python *python,
			 uint64_t thread, unsigned most);
/* Adds one, unless it does not fit or is unreadable. */
bool vs_add_python_frame(struct vs_python_text *text, const struct vs_python *python, uint64_t code,
			 int line);

/* The same for stacks with the same text, and 0 for an empty one. Only for our own thread. */
uint64_t vs_python_stack_hash(const struct vs_python *python, uint64_t thread, unsigned most);

/* Calls `visit` with each thread of each interpreter, and its pthread_t. */
void vs_each_python_thread(const struct vs_python *python,
			   void (*visit)(void *data, uint64_t thread, uint64_t pthread),
			   void *data);

#endif
