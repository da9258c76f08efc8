#include "transport/tools/programs.h"

#include "base/search_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const aliases[] = { VS_MPI_ALIASES, NULL };
static const char *const standard[] = { "libmpi_abi.so.1", NULL };

void vs_quit(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("verbscope-mpirun: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	exit(status);
}

bool vs_find_program(const char *name, char path[PATH_MAX])
{
	if (vs_search_path(name, path))
		return true;
	snprintf(path, PATH_MAX, "./%s", name);
	return !strchr(name, '/') && vs_is_program(path);
}

static bool is_script(const char *path)
{
	FILE *file = fopen(path, "re");
	char start[2];
	bool is =
		file && fread(start, sizeof(start), 1, file) && !memcmp(start, "#!", sizeof(start));

	if (file)
		fclose(file);
	return is;
}

static FILE *list_libraries(char *path, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	if (pipe2(ends, O_CLOEXEC))
		vs_quit(VS_REFUSED, "cannot make a pipe: %m");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	error = posix_spawnp(child, "ldd", &actions, NULL, (char *[]){ "ldd", "--", path, NULL },
			     environ);
	if (error)
		vs_quit(VS_REFUSED, "cannot run ldd: %s", strerror(error));
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	return fdopen(ends[0], "r");
}

static enum vs_abi abi_of(const char *library)
{
	for (const char *const *alias = aliases; *alias; alias++)
		if (!strcmp(library, *alias))
			return VS_MPICH_ABI;
	if (!strcmp(library, *standard))
		return VS_STANDARD_ABI;
	return fnmatch("libmpi_verbscope*", library, 0) ? VS_UNKNOWN_ABI : VS_MPICH_ABI;
}

/* Quits if it links another MPI. */
static enum vs_abi linked_abi(char *path, const char *folder)
{
	char line[2 * PATH_MAX], library[NAME_MAX + 1];
	enum vs_abi found = VS_UNKNOWN_ABI;
	pid_t child;
	FILE *list = list_libraries(path, &child);

	while (fgets(line, sizeof(line), list)) {
		if (sscanf(line, " %255s", library) != 1)
			continue;
		found = found ?: abi_of(library);
		/* Such a path cannot be preloaded, and an RPATH comes before the search path. */
		if (abi_of(library) && strchr(folder, ' ') && !strstr(line, folder))
			vs_quit(VS_REFUSED,
				"%s has an RPATH to its own %s, which an installation with a space "
				"in its path cannot override",
				path, library);
		if (!abi_of(library) && !fnmatch("libmpi?(ch|_abi|_ibm|_cray|_gnu*|_intel*).so*",
						 library, FNM_EXTMATCH))
			vs_quit(VS_REFUSED,
				"%s needs %s, an MPI without the MPICH ABI or the standard one; "
				"rebuild it with "
				"verbscope-mpicc",
				path, library);
	}
	fclose(list);
	waitpid(child, NULL, 0);
	return found;
}

/* The program may follow a tool such as env, numactl or valgrind. */
enum vs_abi vs_check_command(char *const *words, int count, const char *folder, bool is_trusted)
{
	enum vs_abi abi = VS_UNKNOWN_ABI;
	char path[PATH_MAX];

	if (!vs_find_program(words[0], path) && !is_trusted)
		vs_quit(VS_NOT_FOUND, "%s: no such program", words[0]);
	for (int i = 0; i < count && !abi; i++) {
		if (!vs_find_program(words[i], path))
			continue;
		if (is_script(path))
			is_trusted = true;
		else
			abi = linked_abi(path, folder);
	}
	if (!abi && !is_trusted)
		vs_quit(VS_REFUSED,
			"%s would not load the bundled MPI: it is linked statically, or to no MPI; "
			"if it loads or starts an MPI program later, give --indirect",
			words[0]);
	return abi;
}

char *vs_preloads(const char *folder, bool is_standard)
{
	const char *old = getenv("LD_PRELOAD");
	bool is_bare = strchr(folder, ' ');
	char *list = NULL;
	size_t size;
	FILE *stream = open_memstream(&list, &size);

	if (!stream)
		vs_quit(VS_REFUSED, "out of memory");
	fputs(old ?: "", stream);
	for (const char *const *alias = is_standard ? standard : aliases; *alias; alias++)
		fprintf(stream, "%s%s%s%s", ftell(stream) ? ":" : "", is_bare ? "" : folder,
			is_bare ? "" : "/", *alias);
	fclose(stream);
	return list;
}
