/* The collector's private lttng-sessiond, with the consumer that it starts in turn. */
#ifndef VS_RECORD_LTTNG_DAEMON_H
#define VS_RECORD_LTTNG_DAEMON_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Returns its pid, which is also the daemons' process group, once it is ready; or a negative errno,
 * having said why. SIGCHLD and SIGUSR1 must be blocked.
 */
pid_t vs_start_daemon(const char *scratch);

bool vs_daemon_has_ended(pid_t daemon);

/* The pid of its consumer, which the first session starts; or 0. */
pid_t vs_find_consumer(pid_t daemon);

/* Kills the daemons and waits until they are gone. All their state is in the scratch folder. */
void vs_end_daemon(pid_t daemon);

#endif
