#include "cli/commands.h"

#include <string.h>

#pragma weak vs_record_command

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "record"))
		return vs_record_command(argc - 1, argv + 1);
	return VS_EXIT_TROUBLE;
}
