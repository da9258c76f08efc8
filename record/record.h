/* The recorder: runs a command with the preload, and leaves its trace in a folder. */
#ifndef VS_RECORD_RECORD_H
#define VS_RECORD_RECORD_H

#include <stdbool.h>
#include <stdint.h>

/* As timeout(1) and the shell have them. */
enum {
	VS_RECORD_ENDED_JOB = 124,
	VS_RECORD_FAILED = 125,
	VS_RECORD_CANNOT_RUN = 126,
	VS_RECORD_NOT_FOUND = 127,
};

/* As a ring: keep everything. */
#define VS_RING_OFF UINT64_MAX
/* Two packets of the smallest size. */
#define VS_MIN_RING (UINT64_C(128) * 1024)

/*
 * `verbscope diagnose VS_FOR_LOG TRACE [COMMAND]` prints a verdict for the job's log, if there is
 * a finding. If the job hangs, it runs the command.
 */
#define VS_FOR_LOG "--for-log"
/* True only for the first of a job's hosts and verdicts that would run that command. */
bool vs_claim_on_hang(const char *trace);

/* Gets the folder of a recorder's part once that is complete, and may add to it. */
typedef void vs_part_fn(const char *part);

struct vs_record_options {
	const char *output;
	char **command;
	uint64_t timeout_ns, hang_timeout_ns, stall_timeout_ns; /* 0 for none */
	uint64_t patience_ns; /* with a stall, before the user is told; 0 for no verdicts at all */
	const char *on_hang;  /* a command for the shell, or NULL */
	uint64_t grace_ns;    /* from SIGTERM to SIGKILL, if `has_grace` */
	uint64_t ring;	      /* bytes of traffic to keep for each rank; 0 for the usual bound */
	bool has_grace, lossless, best_effort, keep_arguments;
	vs_part_fn *after_part;
};

/*
 * Returns the status to exit with, having said on stderr whatever went wrong. It takes over the
 * process's signals, children and environment, so call it once and from the only thread.
 */
int vs_record(const struct vs_record_options *options);

/* `record --join`, which a rank on another host runs: returns once that host has a recorder. */
int vs_record_remote_host(const char *settings, vs_part_fn *after_part);

/* Has all recorders of a running job capture, and waits for that. Returns whether they all did. */
bool vs_snapshot(const char *trace);

#endif
