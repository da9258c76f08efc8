#include "replay/ctf/together.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Those with the same metadata. Their files are named by number, counting through all of them. */
struct group {
	VS_ARRAY(struct vs_selection *) members;
	size_t files;
};

static bool write_metadata(const char *folder, const char *text)
{
	char path[PATH_MAX];
	FILE *file = fopen(vs_path(path, folder, VS_METADATA), "wxe");
	bool is_written = file && fputs(text, file) >= 0;

	return file && !fclose(file) && is_written;
}

static bool copy_pieces(const struct vs_stream_file *file, const char *from_path,
			const char *to_path)
{
	int from = open(from_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int to = open(to_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool ok = from >= 0 && to >= 0;

	for (size_t i = 0; ok && i < VS_COUNT(file->only); i++)
		ok = !vs_copy_bytes(to, from, file->only[i].offset, file->only[i].length);
	if (from >= 0)
		close(from);
	return to >= 0 && !close(to) && ok;
}

static bool add_files(struct group *group, const char *folder, const struct vs_selection *member)
{
	char source[PATH_MAX], from[PATH_MAX], to[PATH_MAX], name[24];

	if (!realpath(member->folder->path, source))
		return false;
	VS_EACH(file, member->files.all) {
		snprintf(name, sizeof(name), "%zu", group->files++);
		vs_path(from, source, file->name);
		vs_path(to, folder, name);
		if (file->only[0].length || file->only[1].length ? !copy_pieces(file, from, to)
								 : symlink(from, to))
			return false;
	}
	return true;
}

/* NULL unless each file has a port. */
static bt_self_component_port_input **ports_by_file(const struct vs_graph *graph, size_t files)
{
	bt_self_component_port_input **ports = vs_alloc(files, sizeof(void *));
	size_t found = 0;

	for (size_t i = 0; i < graph->port_count; i++) {
		const char *name = strrchr(graph->ports[i].name, '/');
		size_t number = name ? strtoul(name + 1, NULL, 10) : files;

		if (number < files && !ports[number]) {
			ports[number] = graph->ports[i].input;
			found++;
		}
	}
	if (found == files)
		return ports;
	free(ports);
	return NULL;
}

static void hand_out(const struct group *group, struct vs_graph *graph)
{
	VS_FREED bt_self_component_port_input **ports = ports_by_file(graph, group->files);
	size_t next = 0;

	if (!ports)
		return;
	VS_EACH(each, group->members) {
		struct vs_selection *member = *each;
		struct vs_ctf *ctf = &member->ctf;

		*ctf = (struct vs_ctf){ graph, .clock = member->folder->clock, .has_clock = true };
		graph->refs++;
		VS_EACH(file, member->files.all) {
			if (!ctf->streams.len || !vs_same_stream(file, file - 1))
				VS_PUSH(ctf->streams, (struct vs_stream){ .ctf = ctf });
			VS_PUSH(ctf->streams.at[ctf->streams.len - 1].ports, ports[next++]);
		}
	}
}

static void open_group(struct group *group, const bt_plugin *plugin, const char *scratch)
{
	struct vs_graph *graph;
	char folder[PATH_MAX];
	bool ok;

	if (!mkdtemp(vs_path(folder, scratch, "links-XXXXXX")))
		return;
	ok = write_metadata(folder, group->members.at[0]->folder->metadata);
	VS_EACH(member, group->members)
		ok = ok && add_files(group, folder, *member);
	graph = ok ? vs_graph_open(plugin, folder) : NULL;
	if (!graph) {
		vs_remove_tree(folder);
		return;
	}
	graph->temporary = vs_strdup(folder);
	hand_out(group, graph);
	vs_graph_put(graph);
}

void vs_open_together(const bt_plugin *plugin, const char *scratch,
		      struct vs_selection *const *selections, size_t count)
{
	struct vs_map groups = { 0 };

	for (size_t i = 0; scratch && i < count; i++) {
		const char *metadata = selections[i]->folder->metadata;
		struct group *group;

		if (!metadata)
			continue;
		group = vs_map_ensure(&groups, VS_KEY((uintptr_t)metadata), sizeof(*group));
		VS_PUSH(group->members, selections[i]);
	}
	VS_EACH_VALUE(struct group, group, groups) {
		open_group(group, plugin, scratch);
		free(group->members.at);
	}
	vs_map_clear(&groups, free);
}

void vs_selection_clear(struct vs_selection *selection)
{
	vs_ctf_close(&selection->ctf);
	free(selection->files.all.at);
	selection->files = (struct vs_stream_files){ 0 };
}
