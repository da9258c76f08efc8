#include "record/lttng/rings.h"

#include "base/files.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static char *path_of(char path[PATH_MAX], const struct vs_rings *rings,
		     const struct vs_ring_name *name)
{
	char text[VS_RING_NAME_SIZE];

	vs_write_ring_name(text, name);
	return vs_path(path, rings->path, text);
}

static void set_bytes(struct vs_rings *rings, struct vs_source *source, uint64_t bytes)
{
	rings->bytes += bytes - source->bytes;
	source->bytes = bytes;
}

static void unmap(struct vs_rings *rings, struct vs_source *source)
{
	if (source->reader.header)
		munmap(source->reader.header, sizeof(*source->reader.header) + source->reader.size);
	set_bytes(rings, source, 0);
}

static bool map(struct vs_rings *rings, struct vs_source *source)
{
	size_t size = sizeof(struct vs_ring_header) + VS_SMALLEST_RING;
	char path[PATH_MAX];
	struct vs_ring_header *header =
		vs_map_file(path_of(path, rings, &source->name), &size, true);

	if (!header)
		return false;
	if (!powerof2(size - sizeof(*header)) || size - sizeof(*header) == source->reader.size) {
		munmap(header, size);
		return false;
	}
	unmap(rings, source);
	source->reader.header = header;
	source->reader.size = size - sizeof(*header);
	set_bytes(rings, source, source->reader.size);
	return true;
}

/* A name is a key, so its padding must be zero too. */
static void set_name(struct vs_ring_name *key, const struct vs_ring_name *name, uint32_t writer,
		     uint32_t kind)
{
	memset(key, 0, sizeof(*key));
	key->image = name->image;
	key->pid = name->pid;
	key->writer = writer;
	key->kind = kind;
}

static struct vs_source *find_source(const struct vs_rings *rings, const struct vs_ring_name *name,
				     uint32_t kind)
{
	struct vs_source *source;
	struct vs_ring_name key;

	set_name(&key, name, name->writer, kind);
	HASH_FIND(hh, rings->sources, &key, sizeof(key), source);
	return source;
}

static struct vs_image *image_for(struct vs_rings *rings, const struct vs_ring_name *name)
{
	struct vs_image *image;
	struct vs_ring_name key;

	set_name(&key, name, 0, 0);
	HASH_FIND(hh, rings->images, &key, sizeof(key), image);
	if (!image && (image = calloc(1, sizeof(*image)))) {
		set_name(&image->name, name, 0, 0);
		HASH_ADD(hh, rings->images, name, sizeof(key), image);
	}
	return image;
}

static void add_source(struct vs_rings *rings, const struct vs_ring_name *name)
{
	struct vs_source *source = calloc(1, sizeof(*source)), *twin = NULL;

	if (!source)
		return;
	set_name(&source->name, name, name->writer, name->kind);
	source->image = image_for(rings, name);
	if (!source->image || !map(rings, source)) {
		free(source);
		return;
	}
	/* To read what has been freed would allocate it again. */
	if (source->reader.header->kept) {
		set_bytes(rings, source, MIN(source->reader.header->kept, source->bytes));
		vs_skip_to_latest(&source->reader, source->bytes);
	}
	if (name->kind != VS_RETAINED_RING)
		twin = find_source(rings, name, !name->kind);
	source->numbers = twin ?: source;
	HASH_ADD(hh, rings->sources, name, sizeof(source->name), source);
	rings->found(rings->data, source);
}

static void find_rings(struct vs_rings *rings)
{
	struct vs_ring_name name;

	rewinddir(rings->folder);
	for (const char *text; (text = vs_next_name(rings->folder));)
		if (vs_read_ring_name(text, &name) && !find_source(rings, &name, name.kind))
			add_source(rings, &name);
}

/* A slow counter gives many records one stamp. Each writer's then stay together, and in order. */
static bool is_earlier(const struct vs_source *a, const struct vs_source *b)
{
	const struct vs_record *p = &a->reader.entry.record, *q = &b->reader.entry.record;

	if (p->stamp != q->stamp)
		return p->stamp < q->stamp;
	if (a->name.pid != b->name.pid)
		return a->name.pid < b->name.pid;
	return p->writer != q->writer ? p->writer < q->writer : (int32_t)(p->seq - q->seq) < 0;
}

static void sift_down(struct vs_rings *rings, size_t at)
{
	struct vs_source **heap = rings->heap, *sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < rings->heap_size; at = child) {
		child += child + 1 < rings->heap_size && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

/* A wild write may clear the flag, so a ring that seems to have no more is looked at anew too. */
static bool was_replaced(const struct vs_source *source, uint64_t rounds)
{
	enum { ROUNDS_PER_LOOK = 256 };

	return source->name.kind != VS_RETAINED_RING &&
	       (source->reader.header->is_replaced ||
		(rounds % ROUNDS_PER_LOOK == 0 && !source->has_entry && !source->image->ended_ns));
}

static bool has_due_entry(struct vs_rings *rings, struct vs_source *source)
{
	if (!source->has_entry && !source->is_closed)
		source->has_entry = vs_read_ring(&source->reader);
	return source->has_entry && source->reader.entry.record.stamp <= rings->until;
}

void vs_begin_merge(struct vs_rings *rings, uint64_t until)
{
	struct vs_source **heap;
	size_t count;

	find_rings(rings);
	count = HASH_COUNT(rings->sources);
	heap = count > rings->heap_room ? reallocarray(rings->heap, count, sizeof(*heap)) : NULL;
	if (heap) {
		rings->heap = heap;
		rings->heap_room = count;
	}
	rings->until = until;
	rings->heap_size = 0;
	rings->merges++;
	for (struct vs_source *source = rings->sources; source; source = source->hh.next) {
		if (was_replaced(source, rings->merges))
			map(rings, source);
		if (has_due_entry(rings, source) && rings->heap_size < rings->heap_room)
			rings->heap[rings->heap_size++] = source;
	}
	for (size_t at = rings->heap_size; at--;)
		sift_down(rings, at);
}

void vs_take_entry(struct vs_rings *rings)
{
	struct vs_source *source = *rings->heap;

	source->has_entry = false;
	if (!has_due_entry(rings, source))
		*rings->heap = rings->heap[--rings->heap_size];
	sift_down(rings, 0);
}

uint64_t vs_backlog(const struct vs_source *source)
{
	uint64_t head = source->reader.header->head, position = source->reader.position;

	return head > position ? MIN(head - position, source->reader.size) : 0;
}

/* The whole pages between these offsets of the ring. */
static void free_pages(const struct vs_ring_reader *reader, uint64_t from, uint64_t to)
{
	uint64_t page = (uint64_t)getpagesize();

	from = roundup(from + sizeof(*reader->header), page);
	to = (to + sizeof(*reader->header)) / page * page;
	if (from < to)
		madvise((char *)reader->header + from, to - from, MADV_REMOVE);
}

void vs_trim_image(struct vs_rings *rings, struct vs_image *image, uint64_t bytes)
{
	for (struct vs_source *source = rings->sources; source; source = source->hh.next) {
		struct vs_ring_reader *reader = &source->reader;
		uint64_t end = reader->position % reader->size;

		if (source->image != image || source->name.kind == VS_RETAINED_RING ||
		    source->bytes <= bytes)
			continue;
		reader->header->kept = bytes;
		free_pages(reader, 0, end - MIN(end, bytes));
		free_pages(reader, end, reader->size - (bytes - MIN(end, bytes)));
		set_bytes(rings, source, bytes);
		source->is_closed = true;
	}
	image->is_trimmed = true;
}

void vs_release_image(struct vs_rings *rings, struct vs_image *image)
{
	struct vs_source *source, *next;
	char path[PATH_MAX];

	HASH_ITER(hh, rings->sources, source, next) {
		if (source->image != image)
			continue;
		unlink(path_of(path, rings, &source->name));
		unmap(rings, source);
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): freed ones have left the table */
		HASH_DEL(rings->sources, source);
		free(source->reader.entry.room);
		free(source);
	}
	HASH_DEL(rings->images, image);
	free(image);
}
