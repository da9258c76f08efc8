/* Every environment variable that verbscope sets or reads, but for LTTng's own. */
#ifndef VS_BASE_ENVIRONMENT_H
#define VS_BASE_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set by the recorder for the job. Without the first, the preload fires tracepoints itself. */
#define VS_ENV_PAGES "VERBSCOPE_PAGES" /* the folder of status pages */
#define VS_ENV_RUN "VERBSCOPE_RUN"     /* the run's identity */
/* For ranks on other hosts: the recorder's host, its program, and what to pass to its --join. */
#define VS_ENV_HOST "VERBSCOPE_HOST"
#define VS_ENV_PROGRAM "VERBSCOPE_PROGRAM"
#define VS_ENV_JOIN "VERBSCOPE_JOIN"
#define VS_ENV_SKIP "VERBSCOPE_SKIP" /* the layers to leave alone, with commas */

/* Set for a job on the software device: the id of its fabric's segment, a colon, and a token. */
#define VS_ENV_FABRIC "VERBSCOPE_FABRIC"

/*
 * Set by a site, or the user: the folder in which ranks that have the preload and no recorder make
 * a trace for their launch, or "off"; and the size of each one's ring there.
 */
#define VS_ENV_AUTO "VERBSCOPE_AUTO"
#define VS_ENV_AUTO_RING "VERBSCOPE_AUTO_RING"
#define VS_ENV_AUTO_SPACE "VERBSCOPE_AUTO_SPACE"
#define VS_ENV_AUTO_WAIT "VERBSCOPE_AUTO_WAIT"
#define VS_AUTO_OFF "off"
/* Such a rank runs `verbscope record` with this, which answers in place of the first two above. */
#define VS_AUTO_OPTION "--auto"
struct vs_auto_answer {
	char pages[256], run[64];
};

/* Set by the user: where buffers and sockets go. */
#define VS_ENV_SCRATCH "VERBSCOPE_SCRATCH"

/* Set by the user: after how long without progress `record` speaks up; or "off", for no verdicts.
 */
#define VS_ENV_VERDICT "VERBSCOPE_VERDICT"

/* Set by the user: the topics on which the commands that read traces say what they do. */
#define VS_ENV_LOG "VERBSCOPE_LOG"

/* Set by the user: the MPI library of `diagnose` under a launcher. */
#define VS_ENV_MPI_LIBRARY "VERBSCOPE_MPI_LIBRARY"

/* Set by the user: 1 has NCCL report when its kernels start and end. */
#define VS_ENV_NCCL_KERNELS "VERBSCOPE_NCCL_KERNELS"

/* Set by the user: how the bundled MPI uses verbs. */
#define VS_ENV_MPI_DEVICE "VERBSCOPE_MPI_DEVICE"
#define VS_ENV_MPI_GID_INDEX "VERBSCOPE_MPI_GID_INDEX"
#define VS_ENV_MPI_CONNECT "VERBSCOPE_MPI_CONNECT"
#define VS_ENV_MPI_EAGER "VERBSCOPE_MPI_EAGER"
#define VS_ENV_MPI_RECEIVES "VERBSCOPE_MPI_RECEIVES"
#define VS_ENV_MPI_SENDS "VERBSCOPE_MPI_SENDS"
#define VS_ENV_MPI_CREDITS "VERBSCOPE_MPI_CREDITS"
#define VS_ENV_MPI_CACHE "VERBSCOPE_MPI_CACHE"
#define VS_ENV_MPI_PARENT "VERBSCOPE_MPI_PARENT"

/* The installation, for a program in its bin/. `prefix` has PATH_MAX bytes. False, with errno. */
bool vs_find_prefix(char *prefix);
#define VS_NO_PREFIX "cannot find this program through /proc/self/exe"

/* How long a job may be kept for its recorder: by VS_ENV_AUTO_WAIT if that is valid, else 20 s. */
uint64_t vs_auto_wait_ns(void);

/* By VS_ENV_SKIP. */
bool vs_is_skipped(const char *layer);
#define VS_WAS_SKIPPED "it was not recorded, by --skip"

/* What the launcher told this process. */
struct vs_launch {
	int rank, ranks; /* -1 if it did not say */
	int source;	 /* of those: 1 is the innermost kind of launcher, and 0 is none */
	bool has_mpi;	 /* that kind of launcher can start MPI programs */
	int local_ranks; /* on this host; likewise */
	char job[128];	 /* its name for the job, or "" */
	int pmi_fd;	 /* the socket of PMI's wire protocol, or -1 */
	bool is_spawned; /* by MPI_Comm_spawn, so its numbers are those of a further world */
	int launcher;	 /* the process at the other end of that socket, or 0 */
};

void vs_read_launch(struct vs_launch *launch);
/* From another process's environment, and so without a `launcher`. */
void vs_read_launch_of(struct vs_launch *launch, char *const *settings);

#endif
