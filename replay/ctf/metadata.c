#include "replay/ctf/metadata.h"

#include "base/units.h"
#include "replay/clock/clocks.h"
#include "replay/ctf/packets.h"

#include <stdio.h>
#include <string.h>

/* A word is called word__u32_seq__s16_thread, with its lowest bits first. */
#define WORD "word"
#define NEXT "__"
#define WORD_BITS 64
#define UUID_BYTES 16

#define INTEGER "integer { size = "
#define PACKED "; align = 8; "
#define ENUMERATION "\t\tenum : "

/* Of `text`, which is as it was found but for the host's own lines. */
struct vs_plain_form {
	char *text, *plain;
};

struct word {
	char name[1024];
	unsigned long bits;
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* What follows `words` in the block that begins at `block`, or NULL. */
static char *find_in_block(char *block, const char *words)
{
	const char *end = block ? strstr(block, "\n};") : NULL;
	char *found = end ? memmem(block, (size_t)(end - block), words, strlen(words)) : NULL;

	return found ? found + strlen(words) : NULL;
}

static void cut_out(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

/* `at` lies in a block, and so has a line before it. */
static void drop_line(char *at)
{
	char *end = strchrnul(at, '\n');

	while (*--at != '\n')
		;
	cut_out(at, end);
}

static bool read_uuid(const char *text, uint8_t uuid[UUID_BYTES])
{
	for (int i = 0; i < UUID_BYTES; i++, text += 2) {
		text += *text == '-';
		if (strspn(text, "0123456789abcdef") < 2)
			return false;
		uuid[i] = (uint8_t)strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
	}
	return true;
}

static bool take_clock(char *text, struct vs_stream_clock *clock)
{
	char *block = strstr(text, "\nclock {\n");
	char *id = find_in_block(block, "\n\tuuid = \"");
	char *offset = find_in_block(block, "\n\toffset = ");
	uint8_t uuid[UUID_BYTES];

	if (!id || !offset || offset < id || !read_uuid(id, uuid) ||
	    !find_in_block(block, "\n\tfreq = 1000000000;") || find_in_block(block, "offset_s"))
		return false;
	clock->id = vs_digest(uuid, sizeof(uuid));
	clock->epoch_offset = (int64_t)(strtoull(offset, NULL, 10) & VS_TIME_MASK);
	drop_line(offset);
	drop_line(id);
	return true;
}

static bool drop_identity(char *text)
{
	char *trace = strstr(text, "\ntrace {\n"), *environment = strstr(text, "\nenv {\n");
	char *end = environment ? strstr(environment, "\n};") : NULL;
	char *uuid = find_in_block(trace, "\n\tuuid = \"");
	char *instance = find_in_block(trace, " stream_instance_id;");

	if (!end || !uuid || !instance || instance > environment || instance < uuid ||
	    !find_in_block(trace, "\n\tbyte_order = le;"))
		return false;
	cut_out(environment, end + strlen("\n};"));
	cut_out(instance - strlen("_id;"), instance - 1);
	drop_line(uuid);
	return true;
}

static void end_word(struct word *word, FILE *out)
{
	if (word->bits)
		fprintf(out, "\t\t" INTEGER "%lu" PACKED "signed = 0; } _" WORD "%s;\n", word->bits,
			word->name);
	*word->name = '\0';
	word->bits = 0;
}

/* LTTng 2.13 says 0 or 1; later releases say true, or nothing. */
static bool has_sign(const char *type)
{
	return strstr(type, " signed = 1;") || strstr(type, " signed = true;");
}

/* Not one that has padding before it, or that is a sequence or its length. */
static bool add_to_word(struct word *word, FILE *out, const char *type, const char *name)
{
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_"), used;
	char *rest = NULL;
	unsigned long bits =
		starts_with(type, INTEGER) ? strtoul(type + strlen(INTEGER), &rest, 10) : 0;

	if (!bits || bits > WORD_BITS || bits % 8 || !starts_with(rest, PACKED) ||
	    strstr(type, "byte_order") || *name != '_' || strstr(name, NEXT) ||
	    strcmp(name + length, ";") != 0 || length > sizeof(word->name) / WORD_BITS * 4)
		return false;
	if (word->bits + bits > WORD_BITS)
		end_word(word, out);
	used = strlen(word->name);
	snprintf(word->name + used, sizeof(word->name) - used, NEXT "%c%lu%.*s",
		 has_sign(type) ? 's' : 'u', bits, (int)length, name);
	word->bits += bits;
	return true;
}

/* LTTng gives each field a line. An enumeration has one more for each label, and one for its name.
 */
static void add_field(struct word *word, FILE *out, char *line, char **rest)
{
	bool is_enumeration = starts_with(line, ENUMERATION INTEGER);
	char *type = line + strlen(is_enumeration ? ENUMERATION : "\t\t");
	char *end = strstr(type, "} "), *name = end;

	while (is_enumeration && (name = strsep(rest, "\n")) && starts_with(name, "\t\t\t"))
		;
	name = name ? strstr(name, "} ") : NULL;
	if (!end || !name)
		return;
	name += strlen("} ");
	end[1] = '\0';
	if (add_to_word(word, out, type, name))
		return;
	end_word(word, out);
	fprintf(out, "\t\t%s %s\n", type, name);
}

static char *make_plain(const char *text)
{
	VS_FREED char *copy = vs_strdup(text);
	struct word word = { 0 };
	bool is_in_event = false;
	char *plain = NULL;
	size_t size;
	FILE *out = open_memstream(&plain, &size);

	if (!out)
		vs_out_of_memory();
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		is_in_event = !strcmp(line, "event {") || (is_in_event && *line == '\t');
		if (is_in_event &&
		    (starts_with(line, "\t\t" INTEGER) || starts_with(line, ENUMERATION INTEGER))) {
			add_field(&word, out, line, &rest);
		} else {
			end_word(&word, out);
			fprintf(out, "%s\n", line);
		}
	}
	if (fclose(out))
		vs_out_of_memory();
	return plain;
}

const char *vs_plain_metadata(struct vs_plain_forms *known, const char *folder,
			      struct vs_stream_clock *clock)
{
	char path[PATH_MAX];
	VS_FREED char *text = vs_read_metadata(vs_path(path, folder, VS_METADATA));

	if (!text || !take_clock(text, clock) || !drop_identity(text))
		return NULL;
	VS_EACH(form, known->all)
		if (!strcmp(form->text, text))
			return form->plain;
	VS_PUSH(known->all, (struct vs_plain_form){ vs_strdup(text), make_plain(text) });
	return known->all.at[known->all.len - 1].plain;
}

void vs_plain_forms_clear(struct vs_plain_forms *known)
{
	VS_EACH(form, known->all) {
		free(form->text);
		free(form->plain);
	}
	free(known->all.at);
}

bool vs_find_in_word(const char *member, const char *field, struct vs_bits *bits)
{
	size_t length = strlen(field);
	unsigned long below = 0;

	if (!starts_with(member, WORD NEXT))
		return false;
	for (const char *at = member; (at = strstr(at, NEXT)) && at[strlen(NEXT)];) {
		bool is_signed = at[strlen(NEXT)] == 's';
		char *name;
		unsigned long size = strtoul(at + strlen(NEXT) + 1, &name, 10);

		if (!size || size > WORD_BITS - below || *name++ != '_')
			return false;
		below += size;
		if (!strncmp(name, field, length) &&
		    (!name[length] || starts_with(name + length, NEXT))) {
			*bits = (struct vs_bits){ WORD_BITS - below, WORD_BITS - size, is_signed };
			return true;
		}
		at = name;
	}
	return false;
}
