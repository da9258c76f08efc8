/* /proc/PID/stat: the input is first the whole file, and then the name of the program in it. */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>

static int file;
#define open(path, flags) file
#include "base/procfs.c"

#define ZEROS " 0 0 0 0 0 0 0 0 0 0"
#define ZOMBIE "7 (%.64s) Z 41 7 7 0 -1 4 0 0" ZEROS " 12345" ZEROS ZEROS " 0 0 0 0 0 0 0 0 0 139\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *name = vs_fuzz_text(data, size), line[256];
	struct vs_proc_stat stat;
	int error;

	file = vs_fuzz_file(data, size);
	error = vs_read_proc_stat(7, &stat);
	VS_HOLDS(!error || (error == -ESRCH && stat.exit_status == -1));

	file = vs_fuzz_file(line, (size_t)snprintf(line, sizeof(line), ZOMBIE, name));
	VS_HOLDS(!vs_read_proc_stat(7, &stat));
	VS_HOLDS(stat.state == 'Z' && stat.parent == 41 && stat.exiting);
	VS_HOLDS(stat.started == 12345 && stat.exit_status == 139);
	free(name);
	return 0;
}
