#include "cli/commands.h"
#include "cli/output.h"

int vs_doctor_command(int argc, char **argv)
{
	return vs_trouble("doctor is not written yet");
}
