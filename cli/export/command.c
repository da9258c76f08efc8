#include "cli/commands.h"
#include "cli/output.h"

int vs_export_command(int argc, char **argv)
{
	return vs_trouble("export is not written yet");
}
