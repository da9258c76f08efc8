/*
 * Where CPython keeps what a stack is read from. From 3.13 on the interpreter publishes that for
 * debuggers, at the start of `_PyRuntime`. Its earlier releases no longer change.
 */
#ifndef VS_PYTHON_LAYOUT_H
#define VS_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define VS_PYTHON_RUNTIME "_PyRuntime"

/* An interpreter, and the offsets of its fields. Those that it may lack are then 0. */
struct vs_python {
	pid_t pid; /* whose memory it is in; or 0 to read our own, unguarded */
	int minor;
	uint64_t runtime;

	uint64_t interpreters, next_interpreter, threads;
	uint64_t next_thread, pthread, c_frame, frame;
	uint64_t previous, code, instruction, owner, copy_number;
	uint64_t file, name, first_line, line_table, bytecode, copies;
	uint64_t bytes_length, bytes;
	uint64_t text_length, text_state, ascii_text, other_text;
	unsigned kind_shift; /* in a string's state */
};

/* Fills in the rest from the first three. False for a release that is not known. */
bool vs_read_python_layout(struct vs_python *python);

/* Async-signal-safe, as is all in this folder. */
bool vs_python_read(const struct vs_python *python, uint64_t address, void *to, size_t size);
/* 0 if it cannot be read, or `object` is 0. */
uint64_t vs_python_word(const struct vs_python *python, uint64_t object, uint64_t offset);

#endif
