#include "inspect/doctor/stack.h"

#include "base/units.h"
#include "inspect/doctor/open_mpi.h"
#include "inspect/doctor/subprocess.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST_SECONDS 20

/* Those of the library with `function` lie in `variable`'s folders, or else beside it. */
static const struct modules {
	const char *function, *variable, *usual, *pattern;
} modules[] = {
	{ VS_OPEN_MPI_FUNCTION, "OMPI_MCA_mca_base_component_path", "openmpi:openmpi/lib/openmpi3",
	  "mca_@(pml|mtl|btl|osc)_@(ucx|uct|ofi|openib).so" },
	{ "uct_iface_open", "UCX_MODULE_DIR", "ucx", "libuct_ib?(_mlx5).so.0" },
	{ "fi_fabric", "FI_PROVIDER_PATH", "libfabric", "*-fi.so" },
};

const char *vs_folder_of(struct vs_pool *pool, const struct vs_elf_file *file)
{
	char real[PATH_MAX];

	return realpath(file->path, real) ? vs_text(pool, "%s", dirname(real)) : ".";
}

/* Without the "/../" of run paths. Its own name stays, which may be a link's. */
static const char *tidy(struct vs_pool *pool, const char *path)
{
	const char *name = strrchr(path, '/');
	char folder[PATH_MAX];

	if (!name || !realpath(vs_text(pool, "%.*s/", (int)(name - path), path), folder))
		return vs_text(pool, "./%s", path);
	return vs_text(pool, "%s%s", strcmp(folder, "/") ? folder : "", name);
}

static const char *add_file(struct vs_stack *stack, const char *path)
{
	struct vs_elf_file file;
	const char *failure;
	struct stat status;

	if (!stat(path, &status) &&
	    vs_map_put(&stack->seen, VS_KEY(status.st_dev, status.st_ino), stack))
		return NULL;
	failure = vs_open_elf(&file, tidy(stack->pool, path));
	if (!failure)
		VS_PUSH(stack->files, file);
	return failure;
}

/* Our own loader, and not the one that the file asks for. It maps the files, and runs none. */
static int list_libraries(const void *path)
{
	Dl_info loader;

	alarm(LIST_SECONDS);
	unsetenv("LD_PRELOAD");
	dup2(STDOUT_FILENO, STDERR_FILENO);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (dladdr((void *)getauxval(AT_BASE), &loader))
		execl(loader.dli_fname, loader.dli_fname, "--list", path, NULL);
	return EXIT_FAILURE;
}

/* Its lines are "\tNAME => PATH (0xADDRESS)", or have the path alone. */
static void add_listed(struct vs_stack *stack, char *list)
{
	for (char *line; (line = strsep(&list, "\n"));) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');

		if (!address || address == line || !strchr(line, '/'))
			continue;
		address[-1] = '\0';
		add_file(stack, arrow ? arrow + strlen(" => ") : line + 1);
	}
}

/* A module that lacks a library is passed over, as its owner would. */
static const char *add_with_libraries(struct vs_stack *stack, const char *path)
{
	struct vs_answer answer = { 0 };
	struct vs_elf_file file;
	const char *failure = vs_open_elf(&file, path);

	if (failure)
		return failure;
	vs_close_elf(&file);
	if (file.needs_libraries)
		answer = vs_run_in_child(list_libraries, tidy(stack->pool, path), STDOUT_FILENO);
	if (answer.status) {
		failure = answer.size ? vs_text(stack->pool, "%.*s",
						(int)strcspn(answer.bytes, "\n"), answer.bytes)
				      : "the loader crashed or hung";
	} else {
		failure = add_file(stack, path);
		add_listed(stack, answer.bytes);
	}
	free(answer.bytes);
	return failure;
}

static void add_folder(struct vs_stack *stack, const char *folder, const char *pattern)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (!fnmatch(pattern, name, FNM_EXTMATCH))
			add_with_libraries(stack, vs_text(stack->pool, "%s/%s", folder, name));
		free(entries[i]);
	}
	free(entries);
}

static void add_modules(struct vs_stack *stack, const struct modules *kind, const char *beside)
{
	VS_FREED char *list = vs_strdup(getenv(kind->variable) ?: kind->usual);
	char *rest = list;

	for (const char *folder; (folder = strsep(&rest, ":"));)
		add_folder(stack,
			   getenv(kind->variable) ? folder
						  : vs_text(stack->pool, "%s/%s", beside, folder),
			   kind->pattern);
}

const char *vs_read_stack(struct vs_stack *stack, const char *subject)
{
	const char *failure = add_with_libraries(stack, subject);

	/* The list grows meanwhile. */
	for (size_t i = 0; i < stack->files.len; i++)
		for (const struct modules *kind = modules; kind < modules + VS_COUNT(modules);
		     kind++)
			if (vs_linkage_of(&stack->files.at[i], kind->function) == VS_EXPORTED)
				add_modules(stack, kind,
					    vs_folder_of(stack->pool, &stack->files.at[i]));
	return failure;
}

void vs_clear_stack(struct vs_stack *stack)
{
	VS_EACH(file, stack->files)
		vs_close_elf(file);
	free(stack->files.at);
	vs_map_clear(&stack->seen, NULL);
}
