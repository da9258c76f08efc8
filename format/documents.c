#include "format/documents.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define SEAL "crc32"
#define DRAFT ".draft-"

json_t *vs_load_document(const char *path, json_error_t *error)
{
	struct stat file;

	if (stat(path, &file) || (S_ISREG(file.st_mode) && file.st_size <= VS_MAX_DOCUMENT))
		return json_load_file(path, 0, error);
	if (error)
		snprintf(error->text, sizeof(error->text), "it is no file of at most %d MiB",
			 VS_MAX_DOCUMENT >> 20);
	return NULL;
}

static int add_to_sum(const char *text, size_t size, void *sum)
{
	*(uLong *)sum = crc32_z(*(uLong *)sum, (const Bytef *)text, size);
	return 0;
}

static json_int_t seal_of(const json_t *document)
{
	uLong sum = 0;

	json_dump_callback(document, add_to_sum, &sum, JSON_COMPACT | JSON_SORT_KEYS);
	return (json_int_t)sum;
}

json_t *vs_load_sealed(const char *path)
{
	json_t *document = vs_load_document(path, NULL);
	json_int_t seal = json_integer_value(json_object_get(document, SEAL));

	if (!json_object_del(document, SEAL) && seal == seal_of(document))
		return document;
	json_decref(document);
	return NULL;
}

/* Closes `fd`, which may be the failure of an open. */
static int write_to(int fd, const json_t *document, size_t flags)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	bool failed;

	if (!file)
		return -errno;
	failed = json_dumpf(document, file, flags) || fputc('\n', file) == EOF;
	if (!fclose(file) && !failed)
		return 0;
	return errno ? -errno : -EIO;
}

static int write_draft(char draft[PATH_MAX], const char *path, const json_t *document, size_t flags)
{
	const char *slash = strrchr(path, '/');

	snprintf(draft, PATH_MAX, "%.*s" DRAFT "XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
	return write_to(mkostemp(draft, O_CLOEXEC), document, flags);
}

int vs_create_document(const char *path, json_t *document)
{
	char draft[PATH_MAX];
	int error = write_draft(draft, path, document, JSON_INDENT(2));

	/* Some file systems have no hard links. */
	if (!error && link(draft, path))
		error = write_to(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
				 document, JSON_INDENT(2));
	remove(draft);
	json_decref(document);
	return error;
}

int vs_store_sealed(const char *path, json_t *document)
{
	char draft[PATH_MAX];
	int error;

	json_object_set_new(document, SEAL, json_integer(seal_of(document)));
	error = write_draft(draft, path, document, JSON_COMPACT);
	if (!error && rename(draft, path))
		error = -errno;
	if (error)
		remove(draft);
	json_decref(document);
	return error;
}

bool vs_is_draft(const char *name)
{
	return !strncmp(name, DRAFT, strlen(DRAFT));
}

void vs_copy_member(char *text, size_t size, const json_t *object, const char *key)
{
	snprintf(text, size, "%s", json_string_value(json_object_get(object, key)) ?: "");
}
