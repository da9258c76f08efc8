#include "record/job/launched.h"

#include "base/procfs.h"
#include "base/units.h"
#include "record/job/tasks.h"
#include "record/support.h"

#include <argz.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_GENERATIONS 256
#define EACH(process, processes) \
	for (struct vs_launched * (process) = NULL; ((process) = utarray_next(processes, process));)

/* The caller frees it. NULL if it cannot be read. */
static char *read_whole(pid_t pid, const char *name, size_t *size)
{
	char path[64], piece[4096], *text = NULL;
	FILE *file, *copy;

	snprintf(path, sizeof(path), "/proc/%d/%s", vs_live_thread(pid) ?: pid, name);
	file = fopen(path, "re");
	copy = file ? open_memstream(&text, size) : NULL;
	for (size_t length; copy && (length = fread(piece, 1, sizeof(piece), file));)
		fwrite(piece, 1, length, copy);
	if (copy)
		fclose(copy);
	if (file)
		fclose(file);
	return text;
}

static bool has_setting(char *const *settings, const char *wanted)
{
	while (*settings && strcmp(*settings, wanted) != 0)
		settings++;
	return *settings;
}

static bool fits(char *const *settings, const struct vs_rank_search *search)
{
	for (size_t i = 0; i < VS_COUNT(search->with); i++)
		if (search->with[i] && !has_setting(settings, search->with[i]))
			return false;
	return !search->without || !has_setting(settings, search->without);
}

char **vs_read_environment(pid_t pid)
{
	size_t size = 0;
	char *text = read_whole(pid, "environ", &size);
	size_t count = text ? argz_count(text, size + 1) + 1 : 0;
	char **settings = text ? malloc(count * sizeof(*settings) + size + 1) : NULL;

	if (settings)
		argz_extract(memcpy(settings + count, text, size + 1), size + 1, settings);
	free(text);
	return settings;
}

/* Returns whether it fits the search. */
static bool read_launch(struct vs_launched *process, const struct vs_rank_search *search)
{
	char **settings = vs_read_environment(process->pid), *none = NULL;
	bool does_fit = fits(settings ?: &none, search);

	process->is_hidden = !settings;
	vs_read_launch_of(&process->launch, settings ?: &none);
	free(settings);
	return does_fit;
}

static void judge_likeness(struct vs_launched *process)
{
	char function[VS_KERNEL_FUNCTION_SIZE], children[2] = "", path[64];
	size_t size;
	char *maps = read_whole(process->pid, "maps", &size), *rest = maps;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", process->pid, process->pid);
	vs_read_small_file(path, children, sizeof(children));
	vs_read_kernel_function(process->pid, function);
	process->likeness =
		*children || strstr(function, "do_wait") ? VS_WAITS_FOR_CHILD : VS_ANY_PROGRAM;
	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *name = basename(line);

		if (!fnmatch("lib@(mpi|mpich|mpi_abi|mpi_cray|mpi_gnu*).so*", name, FNM_EXTMATCH))
			process->likeness = VS_HAS_MPI;
		else if (process->likeness < VS_RUNS_PYTHON &&
			 !fnmatch("?(lib)python3*", name, FNM_EXTMATCH))
			process->likeness = VS_RUNS_PYTHON;
		process->has_preload |= strstr(name, "libverbscope-preload") != NULL;
	}
	free(maps);
}

static bool descends(pid_t pid, pid_t root)
{
	struct vs_proc_stat stat;

	for (int i = 0; pid != root && i < MAX_GENERATIONS && !vs_read_proc_stat(pid, &stat); i++)
		pid = stat.parent;
	return pid == root;
}

static void list_candidates(UT_array *all, const struct vs_rank_search *search)
{
	DIR *proc = opendir("/proc");
	struct vs_proc_stat stat;

	for (const char *name; (name = vs_next_name(proc));) {
		struct vs_launched process = { .pid = vs_pid_named(name) };

		if (!process.pid || process.pid == getpid() ||
		    (search->root && !descends(process.pid, search->root)) ||
		    !read_launch(&process, search) || vs_read_proc_stat(process.pid, &stat) ||
		    !vs_lives(process.pid))
			continue;
		process.started = stat.started;
		judge_likeness(&process);
		utarray_push_back(all, &process);
	}
	vs_close_folder(proc);
}

/* A launcher's daemons may have numbers too, from the launcher that started them. */
static bool is_more_typical(const struct vs_launched *one, const struct vs_launched *other)
{
	if ((one->launch.rank >= 0) != (other->launch.rank >= 0))
		return one->launch.rank >= 0;
	if (one->launch.source != other->launch.source)
		return one->launch.source < other->launch.source;
	return one->likeness > other->likeness;
}

static int by_rank(const void *left, const void *right)
{
	const struct vs_launched *one = left, *other = right;

	if (one->launch.rank != other->launch.rank)
		return one->launch.rank < other->launch.rank ? -1 : 1;
	if (one->likeness != other->likeness && one->launch.rank >= 0)
		return one->likeness > other->likeness ? -1 : 1;
	if (one->started != other->started)
		return one->started < other->started ? -1 : 1;
	return one->pid - other->pid;
}

static void add(UT_array *found, const struct vs_launched *process,
		const struct vs_launched *typical)
{
	struct vs_launched *last = utarray_back(found);

	if (last && last->launch.rank >= 0 && last->launch.rank == process->launch.rank) {
		last->has_preload &= process->has_preload;
		if (process->likeness == VS_HAS_MPI && !descends(process->pid, last->pid))
			last->rival = process->pid;
	} else if (typical->launch.rank < 0 ? process->likeness != VS_WAITS_FOR_CHILD
					    : process->launch.ranks == typical->launch.ranks ||
						      process->likeness == VS_HAS_MPI) {
		utarray_push_back(found, process);
	}
}

void vs_find_launched(UT_array *found, const struct vs_rank_search *search)
{
	static const UT_icd icd = { .sz = sizeof(struct vs_launched) };
	const struct vs_launched *typical = NULL;
	UT_array all;

	utarray_init(found, &icd);
	utarray_init(&all, &icd);
	list_candidates(&all, search);
	if (utarray_len(&all))
		utarray_sort(&all, by_rank);
	EACH(process, &all)
		if (!process->launch.is_spawned && (!typical || is_more_typical(process, typical)))
			typical = process;
	EACH(process, &all)
		if (typical && !process->launch.is_spawned &&
		    process->launch.source == typical->launch.source)
			add(found, process, typical);
	utarray_done(&all);
}

pid_t vs_launcher_of(pid_t pid)
{
	static const struct vs_rank_search any;
	struct vs_launched own = { .pid = pid }, parent = own;
	struct vs_proc_stat stat;

	read_launch(&own, &any);
	for (int i = 0; own.launch.rank >= 0 && i < MAX_GENERATIONS; i++) {
		if (vs_read_proc_stat(parent.pid, &stat) || stat.parent <= 1)
			break;
		parent.pid = stat.parent;
		read_launch(&parent, &any);
		if (parent.launch.rank != own.launch.rank ||
		    parent.launch.source != own.launch.source)
			return parent.pid;
	}
	return pid;
}
