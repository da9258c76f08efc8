#include "python/lines.h"

#include <sys/param.h>

#define LONGEST_TABLE (1 << 26)
#define NO_LINE (-128)

/* How an entry of 3.11 and later gives its line. */
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };

struct table {
	const struct vs_python *python;
	uint64_t next, left;
	size_t at, filled;
	uint8_t bytes[256];
};

/* -1 at the end. */
static int next_byte(struct table *table)
{
	if (table->at == table->filled) {
		size_t size = MIN(table->left, sizeof(table->bytes));

		if (!size || !vs_python_read(table->python, table->next, table->bytes, size))
			return -1;
		table->next += size;
		table->left -= size;
		table->filled = size;
		table->at = 0;
	}
	return table->bytes[table->at++];
}

/* Pairs: how much later a line begins, and by how much its number differs. */
static int64_t line_of_3_9(struct table *table, int64_t line, int64_t offset)
{
	for (int bytes; (bytes = next_byte(table)) >= 0 && (offset -= bytes) >= 0;)
		line += (int8_t)next_byte(table);
	return line;
}

/* Pairs: how long a line is, and by how much its number differs. */
static int64_t line_of_3_10(struct table *table, int64_t line, int64_t offset)
{
	for (int bytes; (bytes = next_byte(table)) >= 0;) {
		int byte = next_byte(table), step = byte > INT8_MAX ? byte - (UINT8_MAX + 1) : byte;

		line += step == NO_LINE ? 0 : step;
		if ((offset -= bytes) < 0)
			return step == NO_LINE ? 0 : line;
	}
	return 0;
}

/* Six bits to a byte, lowest first, and the sign in the very lowest. */
static int64_t read_step(struct table *table)
{
	int64_t value = 0;

	for (int shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6) {
		byte = next_byte(table);
		value |= (int64_t)(byte & 63) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only the first byte of an entry has its top bit set. */
static int64_t line_of_3_11(struct table *table, int64_t line, int64_t offset)
{
	for (int byte; (byte = next_byte(table)) >= 0;) {
		int form = byte >> 3 & 15;

		if (byte < 128)
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += read_step(table);
		else if (form >= ONE_LINE && form != NO_LOCATION)
			line += form - ONE_LINE;
		if ((offset -= 2L * ((byte & 7) + 1)) < 0)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

int vs_python_line(const struct vs_python *python, uint64_t code, int64_t offset)
{
	uint64_t bytes = vs_python_word(python, code, python->line_table);
	struct table table = { python, .next = bytes + python->bytes,
			       .left = vs_python_word(python, bytes, python->bytes_length) };
	int32_t first = (int32_t)vs_python_word(python, code, python->first_line);

	if (offset < 0)
		return first;
	if (table.left > LONGEST_TABLE)
		return 0;
	return (int)(python->minor == 9	   ? line_of_3_9
		     : python->minor == 10 ? line_of_3_10
					   : line_of_3_11)(&table, first, offset);
}
