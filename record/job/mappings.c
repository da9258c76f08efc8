#include "record/job/mappings.h"

#include "base/units.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GROWTH 256

/* Wheels add a hash to a library's name, after a dash. */
static const struct {
	enum vs_owner owner;
	const char *pattern;
} libraries[] = {
	{ VS_OWNER_COMMUNICATION, "lib@(mpi|mpich|mpifort|mpichfort|pmi|pmi2|pmix)[-._]*" },
	{ VS_OWNER_COMMUNICATION, "@(mca_|libmca_|libopen-pal|libopen-rte|libverbscope-)*" },
	{ VS_OWNER_COMMUNICATION,
	  "lib@(ucs|ucp|uct|ucm|ucc|fabric|psm2|psm_infinipath|nccl)[-._]*" },
	{ VS_OWNER_COMMUNICATION, "lib@(ibverbs|rdmacm|mlx4|mlx5|efa|*-rdmav+([0-9]))[-.]*" },
	{ VS_OWNER_SERVICE, "lib@(cuda|hsa-runtime64|amdhip64|ze_intel_gpu|jemalloc)[-.]*" },
	{ VS_OWNER_OPENMP, "lib@(gomp|omp|iomp5|nvomp)[-.]*" },
	{ VS_OWNER_SYSTEM, "@(libc|libpthread|ld-linux*|ld)[-.]*" },
};

static enum vs_owner owner_of(const char *path, const char *program)
{
	if (!strcmp(path, program))
		return VS_OWNER_PROGRAM;
	for (size_t i = 0; i < VS_COUNT(libraries); i++)
		if (!fnmatch(libraries[i].pattern, strrchr(path, '/') + 1, FNM_EXTMATCH))
			return libraries[i].owner;
	return VS_OWNER_OTHER;
}

/* "start-end rwxp offset device inode path". Only code and shared memory are of interest. */
static void add_mapping(struct vs_mappings *mappings, char *line, const char *program)
{
	struct vs_mapping mapping = { 0 }, *all = mappings->all;
	char *at, *path = strchr(line, '/');

	line[strcspn(line, "\n")] = '\0';
	mapping.start = strtoull(line, &at, 16);
	mapping.end = *at ? strtoull(at + 1, &at, 16) : 0;
	if (strlen(at) < strlen(" rwxp") || (at[3] != 'x' && at[4] != 's'))
		return;
	mapping.shared = at[4] == 's';
	if (path && at[3] == 'x')
		mapping.owner = owner_of(path, program);
	else if (strstr(at, "[vdso]"))
		mapping.owner = VS_OWNER_SYSTEM;
	if (mappings->count % GROWTH == 0)
		all = reallocarray(all, mappings->count + GROWTH, sizeof(*all));
	if (!all)
		return;
	mappings->all = all;
	all[mappings->count++] = mapping;
}

static void read_mappings(struct vs_mappings *mappings, pid_t thread)
{
	char path[32], program[PATH_MAX] = "", *line = NULL;
	size_t size = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/exe", thread);
	(void)!readlink(path, program, sizeof(program) - 1);
	snprintf(path, sizeof(path), "/proc/%d/maps", thread);
	file = fopen(path, "re");
	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		add_mapping(mappings, line, program);
	free(line);
	fclose(file);
}

struct vs_mapping vs_mapping_at(struct vs_mappings *mappings, pid_t thread, uint64_t address)
{
	if (!mappings->count)
		read_mappings(mappings, thread);
	for (size_t i = 0; i < mappings->count; i++)
		if (address >= mappings->all[i].start && address < mappings->all[i].end)
			return mappings->all[i];
	return (struct vs_mapping){ 0 };
}

void vs_clear_mappings(struct vs_mappings *mappings)
{
	free(mappings->all);
	*mappings = (struct vs_mappings){ 0 };
}
