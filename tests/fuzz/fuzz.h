/*
 * What the targets share. To reach a static function, a target includes its source file; and to
 * stand in for the system, it first defines the name of the call as a macro.
 */
#ifndef VS_TESTS_FUZZ_FUZZ_H
#define VS_TESTS_FUZZ_FUZZ_H

#include <sanitizer/common_interface_defs.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define VS_QUOTE(text) #text
#define VS_PLACE(line) __FILE__ ":" VS_QUOTE(line)
/* Not assert(): the run closes stderr, and only the sanitizers keep a copy of it. */
#define VS_HOLDS(claim) ((claim) ? (void)0 : vs_fuzz_fail(VS_PLACE(__LINE__) ": false: " #claim))

__attribute__((noreturn)) static inline void vs_fuzz_fail(const char *text)
{
	__sanitizer_report_error_summary(text);
	abort();
}

/* The input up to its first NUL, with no room to spare. free() it. */
static inline char *vs_fuzz_text(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	VS_HOLDS(text);
	return text;
}

/* Cuts `text` into its lines, and ends them with NULL. Returns their number, which is not 0. */
static inline int vs_fuzz_lines(char *text, char **lines, int room)
{
	int count = 0;

	while (text && count < room - 1)
		lines[count++] = strsep(&text, "\n");
	lines[count] = NULL;
	return count;
}

/* A file that holds these bytes, open at its start. close() it. */
static inline int vs_fuzz_file(const void *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	VS_HOLDS(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return fd;
}

#endif
