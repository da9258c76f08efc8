#include "python/frames.h"

#include "base/procfs.h"
#include "python/lines.h"

#include <string.h>
#include <sys/param.h>

/* Frames with this owner or a later one only mark where C code entered the interpreter. */
#define FIRST_MARKER 3
/* From 3.14 on, a frame's pointer to its code has flags there. */
#define TAG_BITS UINT64_C(3)
/* A list that changes while it is read may have no end. */
#define MOST_THREADS 4096
#define LONGEST_TEXT 1024

static inline uint64_t word_at(const struct vs_python *python, uint64_t object, uint64_t offset)
{
	uint64_t word;

	if (python->pid || !object)
		return vs_python_word(python, object, offset);
	memcpy(&word, (const void *)(object + offset), sizeof(word));
	return word;
}

static inline uint64_t innermost_frame(const struct vs_python *python, uint64_t thread)
{
	return word_at(python, python->c_frame ? word_at(python, thread, python->c_frame) : thread,
		       python->frame);
}

/* 0 for a marker. */
static inline uint64_t code_of(const struct vs_python *python, uint64_t frame)
{
	uint64_t shift = python->owner % sizeof(uint64_t);

	if (python->owner &&
	    (uint8_t)(word_at(python, frame, python->owner - shift) >> 8 * shift) >= FIRST_MARKER)
		return 0;
	return word_at(python, frame, python->code) & ~TAG_BITS;
}

/* Without the global lock, each thread runs a copy of the bytecode. */
static uint64_t bytecode_of(const struct vs_python *python, uint64_t frame, uint64_t code)
{
	uint32_t number =
		python->copies ? (uint32_t)word_at(python, frame, python->copy_number) : 0;

	if (!number)
		return code + python->bytecode;
	return word_at(python, word_at(python, code, python->copies),
		       (1 + (uint64_t)number) * sizeof(uint64_t));
}

/* Up to 3.10 a frame has an int, and since then a pointer. */
static int64_t offset_of(const struct vs_python *python, uint64_t frame, uint64_t code)
{
	uint64_t instruction = word_at(python, frame, python->instruction);

	if (python->bytecode)
		return (int64_t)(instruction - bytecode_of(python, frame, code));
	return (int64_t)(int32_t)instruction * (python->minor == 9 ? 1 : 2);
}

static bool add_bytes(struct vs_python_text *text, const char *bytes, size_t count)
{
	if (text->used + count >= text->size)
		return false;
	memcpy(text->at + text->used, bytes, count);
	text->used += count;
	return true;
}

/* As UTF-8. The C library's encoders go by the job's locale, and may allocate. */
static bool add_letter(struct vs_python_text *text, uint32_t letter)
{
	size_t more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
	char bytes[4] = { letter < ' ' ? '?' : (char)letter };

	/* Python's stand-in for a byte of a file's name that it could not decode. */
	if (letter >> 7 == 0xdc80 >> 7)
		more = 0;
	if (more)
		bytes[0] = (char)(0xff80U >> more | letter >> 6 * more);
	for (size_t i = 1; i <= more; i++)
		bytes[i] = (char)(0x80 | (letter >> 6 * (more - i) & 63));
	return add_bytes(text, bytes, more + 1);
}

static bool add_string(struct vs_python_text *text, const struct vs_python *python, uint64_t string)
{
	uint64_t state = word_at(python, string, python->text_state) >> python->kind_shift;
	uint64_t width = state & 7, left = word_at(python, string, python->text_length);
	uint64_t at = string + (state & 16 ? python->ascii_text : python->other_text);
	uint8_t chunk[128];

	if (!(state & 8) || (width != 1 && width != 2 && width != 4) || left > LONGEST_TEXT)
		return add_bytes(text, "?\t", 2);
	for (size_t size; (size = MIN(left * width, sizeof(chunk))); at += size) {
		if (!vs_python_read(python, at, chunk, size))
			return false;
		for (size_t i = 0; i < size; i += width, left--) {
			uint32_t letter = 0;

			memcpy(&letter, chunk + i, width);
			if (!add_letter(text, letter))
				return false;
		}
	}
	return add_bytes(text, "\t", 1);
}

bool vs_add_python_frame(struct vs_python_text *text, const struct vs_python *python, uint64_t code,
			 int line)
{
	size_t before = text->used;
	char number[16];
	bool fits = vs_numbered_path(number, sizeof(number), "", (unsigned)MAX(line, 0), "\n") &&
		    add_string(text, python, word_at(python, code, python->name)) &&
		    add_string(text, python, word_at(python, code, python->file)) &&
		    add_bytes(text, number, strlen(number));

	text->used = fits ? text->used : before;
	text->at[text->used] = '\0';
	return fits;
}

void vs_add_python_stack(struct vs_python_text *text, const struct vs_python *python,
			 uint64_t thread, unsigned most)
{
	for (uint64_t frame = innermost_frame(python, thread); frame && most--;
	     frame = word_at(python, frame, python->previous)) {
		uint64_t code = code_of(python, frame);

		if (code && !vs_add_python_frame(
				    text, python, code,
				    vs_python_line(python, code, offset_of(python, frame, code))))
			return;
	}
}

/* Code that has been freed leaves its address to other code, so that alone does not tell. */
static inline uint64_t hash_code(const struct vs_python *python, uint64_t code)
{
	uint64_t table = word_at(python, code, python->line_table);

	return code + 3 * word_at(python, code, python->file) +
	       1021 * word_at(python, code, python->name) + 65537 * table +
	       ((uint64_t)(uint32_t)word_at(python, code, python->first_line) << 44) +
	       word_at(python, table, python->bytes);
}

uint64_t vs_python_stack_hash(const struct vs_python *python, uint64_t thread, unsigned most)
{
	uint64_t hash = 0;

	if (python->pid)
		return 0;
	for (uint64_t frame = innermost_frame(python, thread); frame && most--;
	     frame = word_at(python, frame, python->previous)) {
		uint64_t code = code_of(python, frame);

		if (!code)
			continue;
		hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15ULL + hash_code(python, code);
		hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL +
		       (uint64_t)offset_of(python, frame, code);
	}
	return hash;
}

void vs_each_python_thread(const struct vs_python *python,
			   void (*visit)(void *data, uint64_t thread, uint64_t pthread), void *data)
{
	int left = MOST_THREADS;

	for (uint64_t interpreter = word_at(python, python->runtime, python->interpreters);
	     interpreter && left-- > 0;
	     interpreter = word_at(python, interpreter, python->next_interpreter))
		for (uint64_t thread = word_at(python, interpreter, python->threads);
		     thread && left-- > 0; thread = word_at(python, thread, python->next_thread))
			visit(data, thread, word_at(python, thread, python->pthread));
}
