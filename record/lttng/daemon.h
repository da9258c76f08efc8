/* A drainer's private lttng-sessiond, with the consumer that it starts in turn. */
#ifndef VS_RECORD_LTTNG_DAEMON_H
#define VS_RECORD_LTTNG_DAEMON_H

#include <stdbool.h>
#include <sys/types.h>

#define VS_SESSION_DAEMON "lttng-sessiond"
#define VS_BUNDLED_LTTNG "lttng" /* the tarball's, among the private programs */

/* In their LTTNG_HOME, which is a folder in the scratch folder. */
#define VS_HOME_CLOCK "clock"	  /* the time that LTTng is to read */
#define VS_HOME_OUTPUT "output"	  /* a link to the folder that it writes to */
#define VS_HOME_LOG "daemons.log" /* what they print */

/* Sets this process's environment for the daemons, and for LTTng's libraries in itself. */
void vs_set_lttng_environment(const char *home, const char *plugin);

/* Has this process start the daemons in `folder`, if that exists, and not the host's. */
void vs_prefer_lttng_in(const char *folder);

/*
 * Returns its pid once it is ready; or a negative errno, having said why. The daemons stay in the
 * caller's process group. SIGCHLD and SIGUSR1 must be blocked.
 */
pid_t vs_start_daemon(const char *home);

/* The pid of its consumer, which the first session starts; or 0. */
pid_t vs_find_consumer(pid_t daemon);

/* Says `what`, and the last thing that the daemons printed. */
void vs_explain_daemon(const char *home, const char *what);

bool vs_daemon_lives(pid_t daemon);

#endif
