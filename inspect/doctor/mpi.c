/* The MPI programs on PATH, and the libraries beside them or on the loader's path. */
#include "base/search_paths.h"
#include "format/layout.h"
#include "inspect/doctor/checkup.h"
#include "inspect/doctor/subprocess.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARIES "libmpi?(ch|_abi|_cray|_ibm).so.+([0-9])"
#define MAX_VERSION 8192

struct search {
	struct vs_checkup *checkup;
	json_t *programs, *libraries;
	struct vs_map seen; /* by device and inode */
};

/* MPI allows this one call before MPI_Init. */
static int ask_version(const void *path)
{
	static char version[MAX_VERSION + 1];
	int (*get)(char *version, int *length), length;

	get = (__typeof__(get))vs_find_in_library(path, "MPI_Get_library_version");
	if (!get) {
		dprintf(STDOUT_FILENO, "%s", dlerror());
		return EXIT_FAILURE;
	}
	get(version, &length);
	dprintf(STDOUT_FILENO, "%s", version);
	return EXIT_SUCCESS;
}

/* The start of its first line, with single spaces. */
static void shorten(char *version)
{
	char *to = version;

	version[strcspn(version, ",\n")] = '\0';
	for (const char *from = version; *from; from++)
		if (!strchr(" \t", *from))
			*to++ = *from;
		else if (to > version && to[-1] != ' ')
			*to++ = ' ';
	*to = '\0';
}

static void add_library(struct search *search, const char *path)
{
	struct vs_pool *pool = &search->checkup->pool;
	struct vs_answer answer;
	struct stat file;

	if (stat(path, &file) ||
	    vs_map_put(&search->seen, VS_KEY(file.st_dev, file.st_ino), search))
		return;
	answer = vs_run_in_child(ask_version, path, STDOUT_FILENO);
	if (answer.status)
		VS_WARN(search->checkup, "mpi-library",
			vs_text(pool, "cannot load %s: %s", path,
				answer.size ? answer.bytes : "it crashed or hung"),
			"if your job uses it, load the modules that it needs, or mend "
			"LD_LIBRARY_PATH");
	else
		VS_PUSH(search->checkup->mpi_libraries, vs_text(pool, "%s", path));
	shorten(answer.bytes);
	json_array_append_new(search->libraries,
			      json_pack("{s:o, s:o}", "path", vs_json_text(path), "version",
					vs_json_text(answer.status ? NULL : answer.bytes)));
	free(answer.bytes);
}

static int is_library(const struct dirent *entry)
{
	return !fnmatch(LIBRARIES, entry->d_name, FNM_EXTMATCH);
}

static void search_folder(struct search *search, const char *folder)
{
	char real[PATH_MAX], path[PATH_MAX];
	struct dirent **entries = NULL;
	int count = realpath(folder, real) ? scandir(real, &entries, is_library, alphasort) : 0;

	for (int i = 0; i < count; i++) {
		add_library(search, vs_path(path, real, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

static void search_loaders_path(struct search *search)
{
	void *self = dlopen(NULL, RTLD_LAZY);
	Dl_serinfo size, *folders;

	if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size))
		return;
	folders = vs_alloc(1, size.dls_size);
	folders->dls_size = size.dls_size;
	folders->dls_cnt = size.dls_cnt;
	if (!dlinfo(self, RTLD_DI_SERINFO, folders))
		for (unsigned i = 0; i < size.dls_cnt; i++)
			search_folder(search, folders->dls_serpath[i].dls_name);
	free(folders);
}

/* Returns the family that its file's name gives away, or NULL. */
static const char *add_program(struct search *search, const char *name)
{
	static const char *const beside[] = { "../lib", "../lib64", "../lib/release" };
	char real[PATH_MAX], folder[PATH_MAX], path[PATH_MAX];
	const char *file;

	if (!vs_search_path(name, path) || !realpath(path, real))
		return NULL;
	json_array_append_new(search->programs,
			      json_pack("{s:s, s:o}", "name", name, "path", vs_json_text(real)));
	for (size_t i = 0; i < VS_COUNT(beside); i++) {
		snprintf(folder, sizeof(folder), "%s", real);
		search_folder(search, vs_path(path, dirname(folder), beside[i]));
	}
	file = strrchr(real, '/') + 1;
	if (!fnmatch("*@(hydra|mpich)*", file, FNM_EXTMATCH))
		return "MPICH";
	return fnmatch("@(orte*|opal*|prte*|*.openmpi)", file, FNM_EXTMATCH) ? NULL : "Open MPI";
}

void vs_check_mpi(struct vs_checkup *checkup)
{
	struct search search = { checkup, json_array(), json_array(), { 0 } };
	const char *compiler, *launcher;

	search_loaders_path(&search);
	compiler = add_program(&search, "mpicc");
	launcher = add_program(&search, "mpirun");
	add_program(&search, "mpiexec");
	add_program(&search, "srun");
	if (compiler && launcher && strcmp(compiler, launcher) != 0)
		VS_WARN(checkup, "mpi-mismatch",
			vs_text(&checkup->pool,
				"mpicc is %s's and mpirun is %s's, so each process would be rank 0 "
				"of 1",
				compiler, launcher),
			"put one MPI's bin folder first on PATH, or load only one MPI module");
	if (!json_array_size(search.libraries))
		VS_WARN(checkup, "no-mpi", "no MPI library was found",
			"if your job needs one, load its module; verbs programs need none, and "
			"verbscope-mpicc builds for the bundled MPI");
	json_object_set_new(checkup->document, "mpi",
			    json_pack("{s:o, s:o}", "libraries", search.libraries, "programs",
				      search.programs));
	vs_map_clear(&search.seen, NULL);
}
