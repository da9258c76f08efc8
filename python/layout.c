#include "python/layout.h"

#include "base/units.h"

#include <string.h>
#include <sys/uio.h>

#define COOKIE "xdebugpy"
#define PUBLISHED_WORDS 96
#define FIRST_KNOWN 9
#define FIRST_PUBLISHED 13

#define OBJECTS_OF(ascii, other) \
	.next_thread = 8, .bytes_length = 16, .bytes = 32, .text_length = 16, .text_state = 32, \
	.ascii_text = (ascii), .other_text = (other), .kind_shift = 2
#define FRAME_OBJECTS \
	OBJECTS_OF(48, 72), .interpreters = 32, .threads = 8, .pthread = 176, .frame = 24, \
			    .previous = 24, .code = 32, .file = 104, .name = 112, \
			    .first_line = 40, .line_table = 120
#define INTERPRETER_FRAMES \
	.interpreters = 40, .c_frame = 56, .instruction = 56, .file = 112, .name = 120, \
	.line_table = 136

static const struct vs_python unpublished[] = {
	{ .minor = 9, FRAME_OBJECTS, .instruction = 104 },
	{ .minor = 10, FRAME_OBJECTS, .instruction = 96 },
	{ .minor = 11,
	  OBJECTS_OF(48, 72),
	  INTERPRETER_FRAMES,
	  .threads = 16,
	  .pthread = 152,
	  .frame = 8,
	  .previous = 48,
	  .code = 32,
	  .first_line = 72,
	  .bytecode = 184 },
	{ .minor = 12,
	  OBJECTS_OF(40, 56),
	  INTERPRETER_FRAMES,
	  .threads = 72,
	  .pthread = 136,
	  .previous = 8,
	  .owner = 70,
	  .first_line = 68,
	  .bytecode = 192 },
};

/* At which word of `_Py_DebugOffsets` each struct's group begins, with that struct's size. */
static const struct groups {
	unsigned thread, pthread, frame, code, bytes, text;
} published[] = {
	{ 19, 24, 28, 34, 64, 67 },
	{ 22, 27, 31, 39, 74, 77 },
	{ 22, 30, 39, 47, 86, 89 },
};

bool vs_python_read(const struct vs_python *python, uint64_t address, void *to, size_t size)
{
	struct iovec ours = { to, size }, theirs = { (void *)address, size };

	if (python->pid)
		return process_vm_readv(python->pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
	memcpy(to, theirs.iov_base, size);
	return true;
}

uint64_t vs_python_word(const struct vs_python *python, uint64_t object, uint64_t offset)
{
	uint64_t word;

	return object && vs_python_read(python, object + offset, &word, sizeof(word)) ? word : 0;
}

static void take_frames(struct vs_python *python, const uint64_t *frame, const uint64_t *code)
{
	python->previous = frame[1];
	python->code = frame[2];
	python->instruction = frame[3];
	python->owner = frame[5];
	python->file = code[1];
	python->name = code[2];
	python->line_table = code[4];
	python->first_line = code[5];
	python->bytecode = code[9];
	if (python->minor > FIRST_PUBLISHED) {
		python->copy_number = frame[7];
		python->copies = code[10];
	}
}

static bool read_published(struct vs_python *python, const struct groups *at)
{
	uint64_t words[PUBLISHED_WORDS];
	const uint64_t *bytes = words + at->bytes, *text = words + at->text;

	if (!vs_python_read(python, python->runtime, words, sizeof(words)) ||
	    memcmp(words, COOKIE, strlen(COOKIE)) != 0)
		return false;
	python->interpreters = words[5];
	python->next_interpreter = words[8];
	python->threads = words[9];
	python->next_thread = words[at->thread + 2];
	python->frame = words[at->thread + 4];
	python->pthread = words[at->pthread];
	take_frames(python, words + at->frame, words + at->code);
	python->bytes_length = bytes[1];
	python->bytes = bytes[2];
	python->text_state = text[1];
	python->text_length = text[2];
	python->ascii_text = text[3];
	python->other_text = text[3] + 2 * sizeof(uint64_t);
	python->kind_shift = words[2] && python->minor > FIRST_PUBLISHED ? 8 : 2;
	/* Each of these ends with its data. In a preview of the release the groups may lie
	 * elsewhere. */
	return python->bytes + sizeof(uint64_t) == bytes[0] &&
	       python->bytecode + sizeof(uint64_t) == words[at->code];
}

bool vs_read_python_layout(struct vs_python *python)
{
	size_t old = (size_t)(python->minor - FIRST_KNOWN);
	size_t recent = (size_t)(python->minor - FIRST_PUBLISHED);
	struct vs_python layout;

	if (old >= VS_COUNT(unpublished))
		return recent < VS_COUNT(published) && read_published(python, &published[recent]);
	layout = unpublished[old];
	layout.pid = python->pid;
	layout.runtime = python->runtime;
	*python = layout;
	return true;
}
