#include "record/job/command.h"

#include "base/search_paths.h"
#include "record/support.h"
#include "tracepoints/events.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LAUNCHERS "?(verbscope-)@(mpirun|mpiexec|orterun)?(.*)"
#define HOST_OPTIONS "-?(-)@(H|f|host|hosts|?(default-)hostfile|machinefile|rankfile)?(=*)"
#define ENV_LIST "mca_base_env_list"

static bool matches(const char *pattern, const char *word)
{
	return !fnmatch(pattern, word, FNM_EXTMATCH);
}

static char **find_word(char **command, const char *pattern)
{
	while (*command && !matches(pattern, *command))
		command++;
	return *command ? command : NULL;
}

static bool has_allocation(void)
{
	static const char *const signs[] = {
		"SLURM_JOB_ID",	   "PBS_NODEFILE",	   "LSB_JOBID", "PE_HOSTFILE", "FLUX_URI",
		"HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE"
	};

	for (size_t i = 0; i < VS_COUNT(signs); i++)
		if (getenv(signs[i]))
			return true;
	return false;
}

int vs_count_local_ranks(char **command)
{
	char **option = find_word(command, "-?(-)@(n|np)");

	if (!option || !option[1] || !matches(LAUNCHERS, basename(*command)) ||
	    find_word(command, HOST_OPTIONS) || has_allocation())
		return -1;
	return vs_pid_named(option[1]) ?: -1;
}

static bool is_open_mpi(const char *name)
{
	char link[PATH_MAX], program[PATH_MAX], sibling[PATH_MAX];

	if (!vs_search_path(name, link) || !realpath(link, program) ||
	    !matches("@(orterun|mpirun)", basename(program)))
		return false;
	*strrchr(program, '/') = '\0';
	return !access(vs_path(sibling, program, "ompi_info"), X_OK);
}

char **vs_forward_variables(char **command, const char *const *variables)
{
	size_t words = 0, names = 0, used = 1;
	char **longer;

	/* It refuses -x beside a list. A scheduler hands on the whole environment anyway. */
	if (!find_word(command, HOST_OPTIONS) || getenv("OMPI_MCA_" ENV_LIST) ||
	    find_word(command, ENV_LIST) || !is_open_mpi(*command))
		return command;
	while (command[words])
		words++;
	while (variables[names])
		names++;
	longer = calloc(words + 2 * names + 1, sizeof(*longer));
	if (!longer)
		return command;
	*longer = *command;
	for (; *variables; variables++) {
		if (getenv(*variables)) {
			longer[used++] = "-x";
			longer[used++] = (char *)*variables;
		}
	}
	memcpy(longer + used, command + 1, words * sizeof(*command));
	return longer;
}

void vs_write_words(FILE *line, char *const *words)
{
	for (char *const *word = words; *word; word++) {
		const char *quote =
			!**word || strpbrk(*word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~") ? "'" : "";

		fprintf(line, "%s%s", word == words ? "" : " ", quote);
		for (const char *letter = *word; *letter; letter++)
			if (*letter == '\'')
				fputs("'\\''", line);
			else
				fputc(*letter, line);
		fputs(quote, line);
	}
}

void vs_quote_command(char *text, size_t size, char **command, bool with_arguments)
{
	FILE *line = fmemopen(text, size - 1, "w");

	if (!line)
		return;
	/* Nothing tells a program's name from a password, and each rank gives its own anyway. */
	vs_write_words(line, with_arguments ? command : (char *[]){ *command, NULL });
	fclose(line);
}
