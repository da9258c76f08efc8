/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef VS_CLI_COMMANDS_H
#define VS_CLI_COMMANDS_H

#include "inspect/output.h"

int vs_record_command(int argc, char **argv);
int vs_snapshot_command(int argc, char **argv);
int vs_attach_command(int argc, char **argv);
int vs_stacks_command(int argc, char **argv);
int vs_pack_command(int argc, char **argv);
int vs_diagnose_command(int argc, char **argv);
int vs_replay_command(int argc, char **argv);
int vs_stats_command(int argc, char **argv);
int vs_report_command(int argc, char **argv);
int vs_export_command(int argc, char **argv);
int vs_doctor_command(int argc, char **argv);
int vs_demo_command(int argc, char **argv);
int vs_soft_command(int argc, char **argv);

/* `diagnose` with VS_FOR_LOG. `on_hang` may be NULL. */
int vs_log_command(char *trace, const char *on_hang);

#endif
