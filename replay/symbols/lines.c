#include "replay/symbols/lines.h"

#include "base/text.h"
#include "format/documents.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define PROGRAMS "programs"
#define KEY_SIZE 17

static const char *key_of(char key[KEY_SIZE], uint64_t address)
{
	snprintf(key, KEY_SIZE, "%" PRIx64, address);
	return key;
}

size_t vs_lines_get(const json_t *table, const char *program, uint64_t address,
		    struct vs_frame *frames, size_t room)
{
	char key[KEY_SIZE];
	const json_t *list = json_object_get(json_object_get(table, program), key_of(key, address));
	size_t count = 0;

	for (const json_t *each; count < room && (each = json_array_get(list, count)); count++)
		frames[count] =
			(struct vs_frame){ json_string_value(json_array_get(each, 0)),
					   json_string_value(json_array_get(each, 1)),
					   (int)json_integer_value(json_array_get(each, 2)) };
	return count;
}

/* JSON holds only UTF-8. */
static const char *storable(struct vs_pool *pool, const char *text)
{
	return text ? vs_printable(pool, text) : NULL;
}

void vs_lines_put(json_t *table, const char *program, uint64_t address,
		  const struct vs_frame *frames, size_t count)
{
	json_t *list = json_array();
	struct vs_pool pool = { 0 };
	char key[KEY_SIZE];

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list,
				      json_pack("[s?, s?, i]", storable(&pool, frames[i].function),
						storable(&pool, frames[i].file), frames[i].line));
	if (!json_object_get(table, program))
		json_object_set_new(table, program, json_object());
	json_object_set_new(json_object_get(table, program), key_of(key, address), list);
	vs_pool_clear(&pool);
}

int vs_lines_load(json_t *table, const char *path)
{
	json_t *document = vs_load_sealed(path);
	int failed = json_object_update_recursive(table, json_object_get(document, PROGRAMS));

	json_decref(document);
	if (!failed)
		return 0;
	return access(path, F_OK) ? -ENOENT : -EBADMSG;
}

int vs_lines_store(json_t *table, const char *path)
{
	return vs_store_sealed(path, json_pack("{s:O}", PROGRAMS, table));
}
