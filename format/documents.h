/* The small JSON files of a trace. A sealed one carries a checksum of its own content. */
#ifndef VS_FORMAT_DOCUMENTS_H
#define VS_FORMAT_DOCUMENTS_H

#include <jansson.h>
#include <stdbool.h>

/* No document of ours, and no process's metadata, comes near this. */
#define VS_MAX_DOCUMENT (16 << 20)

/* NULL, with the reason in `error` if that is given. */
json_t *vs_load_document(const char *path, json_error_t *error);
/* NULL also if the seal is broken. */
json_t *vs_load_sealed(const char *path);

/*
 * Both take over `document`, make a file for its user alone that appears whole, and return 0 or a
 * negative errno. The first gives -EEXIST rather than replace one.
 */
int vs_create_document(const char *path, json_t *document);
int vs_store_sealed(const char *path, json_t *document);

/* Whether a name in a folder is that of a document which is being written. */
bool vs_is_draft(const char *name);

/* Copies a member's text, cut to `size`; "" if it is no text. */
void vs_copy_member(char *text, size_t size, const json_t *object, const char *key);

#endif
