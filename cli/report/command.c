#include "cli/commands.h"
#include "cli/output.h"

int vs_report_command(int argc, char **argv)
{
	return vs_trouble("report is not written yet");
}
