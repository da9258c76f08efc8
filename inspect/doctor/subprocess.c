#include "inspect/doctor/subprocess.h"

#include "base/memory.h"
#include "record/support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD_SECONDS 20

/* It may need a newer libibverbs or libstdc++ than this process has loaded, and bring its own. */
void *vs_find_in_library(const char *path, const char *function)
{
	void *library;

	alarm(LOAD_SECONDS);
	library = dlopen(path, RTLD_LAZY) ?: dlmopen(LM_ID_NEWLM, path, RTLD_LAZY);
	return library ? dlsym(library, function) : NULL;
}

struct vs_answer vs_run_in_child(int (*work)(const void *data), const void *data, int fd)
{
	struct vs_answer answer = { .status = -1 };
	char chunk[4096];
	FILE *text = open_memstream(&answer.bytes, &answer.size);
	int ends[2], status;
	pid_t child;

	if (!text)
		vs_out_of_memory();
	fflush(stdout);
	signal(SIGCHLD, SIG_DFL);
	if (!pipe2(ends, O_CLOEXEC)) {
		child = fork();
		if (!child) {
			dup2(ends[1], fd);
			_exit(work(data));
		}
		close(ends[1]);
		for (ssize_t got; (got = read(ends[0], chunk, sizeof(chunk))) > 0;)
			fwrite(chunk, 1, (size_t)got, text);
		close(ends[0]);
		status = child < 0 ? -1 : vs_wait_for(child);
		if (status >= 0 && WIFEXITED(status))
			answer.status = WEXITSTATUS(status);
	}
	fclose(text);
	return answer;
}
