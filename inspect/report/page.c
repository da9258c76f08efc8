/* Puts the page together from the files in page/, which are part of the program. */
#include "inspect/report/report.h"

#include <string.h>

#define BYTES_OF(file) ".incbin \"" VS_PAGE_DIR "/" file "\"\n"
#define EMBED(name, bytes) \
	__asm__(".pushsection .rodata\n" #name ":\n" bytes ".byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(vs_page_html, BYTES_OF("page.html"));
EMBED(vs_page_css, BYTES_OF("themes.css") BYTES_OF("page.css"));
/* One script, in which each file may use those before it. */
#define BASICS BYTES_OF("format.js") BYTES_OF("dom.js") BYTES_OF("data.js") BYTES_OF("view.js")
#define MANNERS BYTES_OF("layout.js") BYTES_OF("travel.js")
#define TIMELINE \
	BYTES_OF("paint.js") BYTES_OF("events.js") BYTES_OF("timeline.js") BYTES_OF("pointer.js")
#define FINDINGS \
	BYTES_OF("graph.js") \
	BYTES_OF("verdict.js") \
	BYTES_OF("connection.js") \
	BYTES_OF("stacks." \
		 "js")
#define FIGURES BYTES_OF("queues.js") BYTES_OF("matrix.js") BYTES_OF("figures.js")
EMBED(vs_page_script, BASICS MANNERS TIMELINE FINDINGS FIGURES BYTES_OF("main.js"));

static void write_text(FILE *file, const json_t *text)
{
	for (const char *at = json_string_value(text) ?: ""; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(file, "&#%d;", *at);
		else
			fputc(*at, file);
	}
}

/* In JSON these occur only inside strings. Escaped, no text can close the element that holds it. */
static int write_json(const char *bytes, size_t length, void *file)
{
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '<' || bytes[i] == '>' || bytes[i] == '&')
			fprintf(file, "\\u%04x", bytes[i]);
		else
			fputc_unlocked(bytes[i], file);
	}
	return ferror(file) ? -1 : 0;
}

static size_t text_size(const char *text)
{
	size_t size = sizeof("\"\"") - 1;

	for (; *text; text++) {
		bool is_coded =
			*text == '<' || *text == '>' || *text == '&' || (unsigned char)*text < ' ';

		size += is_coded ? sizeof("\\u0000") - 1 : 1U + (*text == '"' || *text == '\\');
	}
	return size;
}

/* Dumping each item only to measure it would take as long as writing the page. */
/* NOLINTNEXTLINE(misc-no-recursion): only the tree of stacks is deep, and that is bounded */
size_t vs_size_in_page(const json_t *value)
{
	size_t size = 1, index;
	const char *key;
	json_t *part;

	if (json_is_string(value))
		return text_size(json_string_value(value));
	if (json_is_integer(value)) {
		for (json_int_t rest = json_integer_value(value); rest /= 10;)
			size++;
		return size + (json_integer_value(value) < 0);
	}
	if (!json_is_array(value) && !json_is_object(value))
		return json_dumpb(value, NULL, 0, JSON_ENCODE_ANY);
	json_array_foreach(value, index, part)
		size += vs_size_in_page(part) + 1;
	json_object_foreach((json_t *)value, key, part)
		size += text_size(key) + vs_size_in_page(part) + 2;
	return size + (size == 1);
}

/* Any other name is that of a text of the verdict or of its root cause. */
static void fill(FILE *file, const char *name, const json_t *data)
{
	const json_t *verdict = json_object_get(data, "verdict");
	const json_t *root = json_array_get(json_object_get(verdict, "findings"), 0);

	if (!strcmp(name, "style"))
		fputs(vs_page_css, file);
	else if (!strcmp(name, "script"))
		fputs(vs_page_script, file);
	else if (!strcmp(name, "data"))
		json_dump_callback(data, write_json, file, JSON_COMPACT);
	else
		write_text(file, json_object_get(verdict, name) ?: json_object_get(root, name));
}

void vs_write_page(FILE *file, const json_t *data)
{
	const char *at = vs_page_html;

	for (const char *hole; (hole = strstr(at, "{{")); at = strstr(hole, "}}") + 2) {
		char name[32] = "";

		fwrite(at, 1, (size_t)(hole - at), file);
		sscanf(hole, "{{%31[a-z]", name);
		fill(file, name, data);
	}
	fputs(at, file);
}
