/*
 * verbscope-drainer SCRATCH HOME SETUP_FROM TRAFFIC_FROM TAIL_UNTIL: a host's one LTTng client. It
 * starts a daemon of its own in HOME, and writes one CTF trace from the journal.
 *
 * Its stdin is a socket, on which it sends a byte when LTTng listens, and another whenever it waits
 * for the collector to make room. It follows the journal until
 * the other end closes; a tail it writes at once. The collector then ends its process group.
 */
#include "record/lttng/daemon.h"
#include "record/lttng/scratch.h"
#include "record/lttng/session.h"
#include "record/lttng/upkeep.h"
#include "record/lttng/user.h"
#include "record/support.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define ROUND_BYTES VS_MIB
#define PAUSE_MS 50
/* While a job is busy, or waits for us. */
#define SHORT_PAUSE_MS 10
#define LOOK_NS (250 * VS_MS)
#define RETRY_US 2000
#define LONGEST_RETRY_US 500000

struct drainer {
	const char *scratch, *home;
	pid_t daemon, consumer;
	struct vs_drain drain;
	struct vs_upkeep upkeep;
};

/* The drainer's clock while it fires events, and else NULL. */
static const _Atomic uint64_t *_Atomic firing;

static void set_alarm(long us)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = us }, NULL);
}

/* On a starved host, signals at a fixed rate can take all the time that the drainer gets. */
static void renew_alarm(int signal)
{
	static uint64_t fired_ns;
	static long us = RETRY_US;
	const _Atomic uint64_t *clock = firing;

	if (!clock)
		return;
	us = *clock == fired_ns ? MIN(2 * us, LONGEST_RETRY_US) : RETRY_US;
	fired_ns = *clock;
	set_alarm(us);
}

static void await_look(const struct vs_state *state)
{
	if (state->fired_bytes - state->looked_bytes < state->step)
		return;
	send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
	while (state->fired_bytes - state->looked_bytes >= state->step)
		vs_sleep(VS_MS / 4);
}

/* When its buffer is full LTTng sleeps for 100 ms, though there is room within one. */
static bool drain_round(struct vs_drain *drain, uint64_t until)
{
	bool is_done;

	if (!drain->tail_until)
		await_look(drain->state);
	firing = drain->clock;
	set_alarm(RETRY_US);
	is_done = vs_drain(drain, until, MIN(ROUND_BYTES, drain->state->step / 2));
	firing = NULL;
	set_alarm(0);
	drain->state->rounds += !drain->tail_until;
	return is_done;
}

static void set_up_signals(void)
{
	sigset_t alarm;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = renew_alarm, .sa_flags = SA_RESTART },
		  NULL);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
}

static int load_provider(struct drainer *drainer)
{
	char path[PATH_MAX];
	void *library =
		dlopen(vs_program_in(path, drainer->scratch, VS_PROVIDER_LIBRARY), RTLD_NOW);

	drainer->drain.provider = library ? dlsym(library, VS_PROVIDER_SYMBOL) : NULL;
	if (!drainer->drain.provider) {
		vs_say("cannot load the tracer: %s", dlerror());
		return -ELIBACC;
	}
	if (drainer->drain.provider->enabled())
		return 0;
	vs_explain_daemon(drainer->home, "LTTng started, but does not trace");
	return -EIO;
}

static int open_journal(struct drainer *drainer)
{
	static char journal[PATH_MAX];
	struct vs_drain *drain = &drainer->drain;
	char path[PATH_MAX];

	drain->state = vs_map_state(drainer->scratch);
	drainer->upkeep.settings = vs_map_settings(drainer->scratch);
	drainer->upkeep.drain = drain;
	drain->clock = vs_create_mapped(vs_path(path, drainer->home, VS_HOME_CLOCK),
					sizeof(*drain->clock), 0);
	if (!drain->state || !drainer->upkeep.settings || !drain->clock ||
	    !vs_open_drain(drain, vs_path(journal, drainer->scratch, VS_JOURNAL_FOLDER)))
		return vs_fail(-errno, "cannot read the journal in %s", drainer->scratch);
	*drain->clock = MAX(MIN(drain->setup_from, drain->traffic_from), drain->state->start_ns);
	return 0;
}

static int start(struct drainer *drainer)
{
	char output[PATH_MAX], plugin[PATH_MAX], lttng[PATH_MAX];
	pid_t collector = getppid();
	int error = vs_stop_being_root(vs_path(output, drainer->home, VS_HOME_OUTPUT));

	/* After the change of user, which would undo it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	error = getppid() != collector ? -ESRCH : error ?: open_journal(drainer);
	if (error)
		return error;
	vs_set_lttng_environment(drainer->home,
				 vs_program_in(plugin, drainer->scratch, VS_CLOCK_PLUGIN));
	vs_prefer_lttng_in(vs_program_in(lttng, drainer->scratch, VS_BUNDLED_LTTNG));
	drainer->daemon = vs_start_daemon(drainer->home);
	error = MIN(drainer->daemon, 0) ?: vs_create_session(output, drainer->drain.state);
	error = error ?: load_provider(drainer);
	error = error ?: vs_write_metadata(drainer->drain.clock);
	drainer->consumer = error ? 0 : vs_find_consumer(drainer->daemon);
	if (!error && !vs_open_calibration(&drainer->drain.calibration, drainer->scratch,
					   drainer->upkeep.settings->has_counter))
		return vs_fail(-errno, "cannot read the journal's clock in %s", drainer->scratch);
	return error;
}

/* Names the one that has died, or NULL. */
static const char *dead_daemon(const struct drainer *drainer)
{
	if (!vs_daemon_lives(drainer->daemon))
		return VS_SESSION_DAEMON;
	return drainer->consumer && !vs_daemon_lives(drainer->consumer) ? "lttng-consumerd" : NULL;
}

/* Until the socket closes. False if a daemon has died. */
static bool follow(struct drainer *drainer)
{
	struct pollfd collector = { .fd = STDIN_FILENO, .events = POLLIN };
	struct vs_upkeep *upkeep = &drainer->upkeep;
	struct vs_drain *drain = &drainer->drain;
	uint64_t looked_ns = 0;

	for (int pause = 0; poll(&collector, 1, pause) <= 0;) {
		uint64_t now = vs_now();
		bool is_done = true;

		vs_survey_rings(upkeep);
		drain->state->rounds++;
		if (!vs_should_hold_back(upkeep)) {
			is_done = drain_round(drain, vs_calibrate(&drain->calibration));
			vs_note_round(upkeep, vs_now() - now);
		}
		pause = !is_done ? 0 : vs_job_is_writing(upkeep) ? SHORT_PAUSE_MS : PAUSE_MS;
		if (now - looked_ns < LOOK_NS)
			continue;
		looked_ns = now;
		if (dead_daemon(drainer))
			return false;
	}
	return true;
}

static bool finish(struct drainer *drainer)
{
	struct vs_drain *drain = &drainer->drain;
	uint64_t until = drain->tail_until ? UINT64_MAX : vs_calibrate(&drain->calibration);

	while (!drain_round(drain, until))
		;
	if (!drain->tail_until)
		vs_prepare_tail(&drainer->upkeep);
	return vs_stop_session() && !dead_daemon(drainer);
}

int main(int argc, char **argv)
{
	static struct drainer drainer;
	struct vs_drain *drain = &drainer.drain;

	if (argc != 6) {
		vs_say("the drainer is run by `verbscope record`, not by hand");
		return EXIT_FAILURE;
	}
	drainer.scratch = argv[1];
	drainer.home = argv[2];
	drain->setup_from = strtoull(argv[3], NULL, 10);
	drain->traffic_from = strtoull(argv[4], NULL, 10);
	drain->tail_until = strtoull(argv[5], NULL, 10);
	if (start(&drainer))
		_exit(EXIT_FAILURE);
	set_up_signals();
	/* Its waking then does not push a rank off its core. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
	/* LTTng's destructors would wait for its daemon. */
	if ((drain->tail_until || follow(&drainer)) && finish(&drainer))
		_exit(EXIT_SUCCESS);
	vs_say("%s has died; another takes over",
	       dead_daemon(&drainer) ?: "one of LTTng's daemons");
	_exit(EXIT_FAILURE);
}
