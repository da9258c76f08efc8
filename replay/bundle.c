#include "replay/bundle.h"

#include "format/documents.h"
#include "format/layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT_MAGIC "/* CTF 1.8 */"
/* Without it, babeltrace takes each file for a stream of its own. */
#define STREAM_NUMBER "stream_instance_id;"

struct bundle {
	char *metadata;
	VS_ARRAY(struct vs_member *) members;
};

static const char *next_stream(DIR *folder)
{
	const char *name;

	do
		name = vs_next_name(folder);
	while (name && (*name == '.' || !strcmp(name, VS_METADATA)));
	return name;
}

struct vs_extent vs_extent_of(const char *folder)
{
	struct vs_extent extent = { 0 };
	DIR *files = opendir(folder);

	for (const char *name; (name = next_stream(files)); extent.files++) {
		int fd = openat(dirfd(files), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		off_t size = lseek(fd, 0, SEEK_END);
		struct vs_packet packet;

		for (off_t at = 0; vs_read_packet(fd, at, size, &packet); extent.packets++)
			at += (off_t)(packet.packet_size / 8);
		if (fd >= 0)
			close(fd);
	}
	vs_close_folder(files);
	return extent;
}

/* NULL unless it is plain text. */
static char *read_metadata(const char *folder)
{
	char path[PATH_MAX], *text = NULL;
	int fd = open(vs_path(path, folder, VS_METADATA), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	off_t size = lseek(fd, 0, SEEK_END);

	if (size > 0 && size <= VS_MAX_DOCUMENT)
		text = vs_alloc((size_t)size + 1, 1);
	if (text && (pread(fd, text, (size_t)size, 0) != size ||
		     strncmp(text, TEXT_MAGIC, strlen(TEXT_MAGIC)) != 0)) {
		free(text);
		text = NULL;
	}
	if (fd >= 0)
		close(fd);
	return text;
}

/* Cuts out the first passage from `opening` up to `ending`. False if there is none. */
static bool cut(char *text, const char *opening, const char *ending)
{
	char *start = strstr(text, opening), *end = start ? strstr(start + 1, ending) : NULL;

	if (end)
		memmove(start, end, strlen(end) + 1);
	return end;
}

/* Leaves out what is one process's own: the trace's UUID, and the environment. */
static char *shared_metadata(const char *folder)
{
	char *text = read_metadata(folder), *number = text ? strstr(text, STREAM_NUMBER) : NULL;

	if (number)
		*number = '_';
	if (number && cut(text, "\n\tuuid = ", "\n") && cut(text, "\nenv {", "\nclock {"))
		return text;
	free(text);
	return NULL;
}

/* The clock's offset is measured anew for each process, and any one of them will do. */
static bool agree(const char *a, const char *b)
{
	const char *offset = strstr(a, "\n\toffset = ");
	size_t before = offset ? (size_t)(offset + 1 - a) : 0;

	return offset && !strncmp(a, b, before) &&
	       !strcmp(strchrnul(a + before, '\n'), strchrnul(b + before, '\n'));
}

static void open_alone(struct vs_bundles *bundles, struct vs_member *member)
{
	member->graph = vs_graph_open(bundles->ctf, member->folder);
	if (!member->graph)
		return;
	VS_PUSH(bundles->graphs, member->graph);
	for (size_t i = 0; i < member->graph->stream_count; i++)
		VS_PUSH(member->source.streams, &member->graph->streams[i]);
}

/* Each link's name begins with its member's number. */
static bool link_streams(const char *to, size_t number, const char *folder)
{
	char from[PATH_MAX], target[PATH_MAX], link[PATH_MAX];
	DIR *files = realpath(folder, from) ? opendir(from) : NULL;
	bool ok = files;

	for (const char *name; ok && (name = next_stream(files));) {
		snprintf(link, sizeof(link), "%s/%zu.%s", to, number, name);
		ok = !symlink(vs_path(target, from, name), link);
	}
	vs_close_folder(files);
	return ok;
}

static bool lay_out(const struct bundle *bundle, const char *folder)
{
	char path[PATH_MAX];
	FILE *file = mkdir(folder, 0700) ? NULL : fopen(vs_path(path, folder, VS_METADATA), "we");
	bool ok = file && fputs(bundle->metadata, file) >= 0;

	ok = file && !fclose(file) && ok;
	for (size_t i = 0; ok && i < bundle->members.len; i++)
		ok = link_streams(folder, i, bundle->members.at[i]->folder);
	return ok;
}

static bool open_together(struct vs_bundles *bundles, const struct bundle *bundle)
{
	struct vs_graph *graph = NULL;

	if (!bundles->temporary)
		return false;
	if (lay_out(bundle, bundles->temporary))
		graph = vs_graph_open(bundles->ctf, bundles->temporary);
	vs_remove_tree(bundles->temporary);
	if (!graph)
		return false;
	VS_PUSH(bundles->graphs, graph);
	VS_EACH(member, bundle->members)
		(*member)->graph = graph;
	for (size_t i = 0; i < graph->stream_count; i++) {
		size_t number = strtoul(basename(graph->streams[i].name), NULL, 10);

		if (number < bundle->members.len)
			VS_PUSH(bundle->members.at[number]->source.streams, &graph->streams[i]);
	}
	return true;
}

static void open_bundle(struct vs_bundles *bundles, struct bundle *bundle)
{
	if (bundle->members.len < 2 || !open_together(bundles, bundle)) {
		VS_EACH(member, bundle->members)
			open_alone(bundles, *member);
	}
	free(bundle->metadata);
	free(bundle->members.at);
	*bundle = (struct bundle){ 0 };
}

/* A host's processes come one after another. */
void vs_open_bundles(struct vs_bundles *bundles)
{
	struct bundle bundle = { 0 };

	VS_EACH(member, bundles->members) {
		char *metadata = bundles->temporary ? shared_metadata((*member)->folder) : NULL;

		if (metadata && bundle.metadata && agree(bundle.metadata, metadata)) {
			free(metadata);
		} else {
			open_bundle(bundles, &bundle);
			bundle.metadata = metadata;
		}
		VS_PUSH(bundle.members, *member);
	}
	open_bundle(bundles, &bundle);
}

void vs_close_bundles(struct vs_bundles *bundles)
{
	VS_EACH(graph, bundles->graphs)
		vs_graph_close(*graph);
	VS_EACH(member, bundles->members)
		free((*member)->source.streams.at);
	free(bundles->graphs.at);
	free(bundles->members.at);
}
