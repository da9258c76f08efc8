#include "cli/commands.h"
#include "cli/output.h"

int vs_stats_command(int argc, char **argv)
{
	return vs_trouble("stats is not written yet");
}
