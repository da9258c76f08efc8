/*
 * verbscope-mpirun. It only ever replaces itself: with `verbscope record` or `verbscope soft`,
 * which run it again in the environment that they have made, and at last with Hydra.
 */
#include "base/environment.h"
#include "base/search_paths.h"
#include "tracepoints/events.h"
#include "transport/tools/programs.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define HYDRA "mpiexec.hydra"
#define HYDRA_FILES(ranks) (64 + 4 * (ranks))
#define AGAIN "--run-by-verbscope"

static const char usage[] =
	"usage: verbscope-mpirun -n N [OPTION]... PROGRAM [ARGUMENT]... [: -n N PROGRAM...]\n"
	"Run a program that was built for MPICH or the standard ABI on the bundled MPI.\n"
	"It uses this host's RDMA device, or else the software device.\n"
	"\n"
	"  --trace TRACE     record the job in the new folder TRACE\n"
	"  --timeout S, --hang-timeout S, --stall-timeout S, --ring SIZE, --lossless, "
	"--keep-arguments\n"
	"                    as for `verbscope record`\n"
	"  --soft            use the software device in any case\n"
	"  --fault SPEC, --iwarp\n"
	"                    as for `verbscope soft`\n"
	"  --indirect        PROGRAM loads or starts the MPI program later, as python does\n"
	"  --abi             what it loads or starts was built for the standard ABI of MPI 5\n"
	"  --quiet           do not say which device is used\n"
	"  --version         show the release\n"
	"\n"
	"Hydra's own options, such as -hosts, -f, -ppn, -genv and -bind-to, are passed on.\n"
	"\n"
	"  verbscope-mpirun -n 4 ./app\n"
	"  verbscope-mpirun -n 4 --trace trace --hang-timeout 30 ./app\n"
	"\n"
	"Exits with the job's status; 124 at a time limit; 125 if it refused or could not start.\n";

enum role {
	RANKS,
	FOR_HYDRA,
	FOR_RECORD,
	FOR_DEVICE,
	TRACE,
	SOFT,
	INDIRECT,
	ABI,
	QUIET,
	SECOND_RUN,
	VERSION,
	HELP
};

/* Names are listed between spaces, without their dashes. */
static const struct option {
	const char *names;
	int values;
	enum role role;
} options[] = {
	{ " trace ", 1, TRACE },
	{ " timeout hang-timeout stall-timeout grace ring ", 1, FOR_RECORD },
	{ " lossless best-effort keep-arguments ", 0, FOR_RECORD },
	{ " fault ", 1, FOR_DEVICE },
	{ " iwarp ", 0, FOR_DEVICE },
	{ " soft ", 0, SOFT },
	{ " indirect ", 0, INDIRECT },
	{ " abi ", 0, ABI },
	{ " quiet ", 0, QUIET },
	{ " run-by-verbscope ", 0, SECOND_RUN },
	{ " version ", 0, VERSION },
	{ " h help ", 0, HELP },
	{ " genv env ", 2, FOR_HYDRA },
	{ " n np ppn ", 1, RANKS },
	{ " f hostfile machinefile host hosts wdir genvlist envlist launcher launcher-exec "
	  "bootstrap rmk bind-to map-by membind iface prepend-pattern outfile-pattern "
	  "errfile-pattern usize nameserver ",
	  1, FOR_HYDRA },
	{ " l prepend-rank genvall envall genvnone envnone print-all-exitcodes v verbose ", 0,
	  FOR_HYDRA },
};

struct words {
	char **at;
	size_t count;
};

static struct request {
	struct words hydra, record, device;
	char *trace;
	rlim_t ranks;
	bool has[HELP], has_mpich_abi;
	char prefix[PATH_MAX], folder[PATH_MAX];
} request;

static void add(struct words *words, char *const *more, size_t count)
{
	words->at = reallocarray(words->at, words->count + count + 1, sizeof(*more));
	if (!words->at)
		vs_quit(VS_REFUSED, "out of memory");
	for (size_t i = 0; i < count; i++)
		words->at[words->count++] = more[i];
	words->at[words->count] = NULL;
}
#define ADD(words, ...) add(words, (char *[]){ __VA_ARGS__ }, VS_COUNT(((char *[]){ __VA_ARGS__ })))

static const struct option *option_named(const char *word)
{
	char key[64];

	snprintf(key, sizeof(key), " %.*s ", (int)strcspn(word + strspn(word, "-"), "="),
		 word + strspn(word, "-"));
	for (size_t i = 0; i < VS_COUNT(options); i++)
		if (strstr(options[i].names, key))
			return &options[i];
	vs_quit(VS_REFUSED, "no option '%s'; see verbscope-mpirun --help", word);
}

/* Hydra reads what is no number as 0, and then starts as many ranks as it likes. */
static void count_ranks(const char *option, const char *text)
{
	if (text[strspn(text, "0123456789")] || !strtol(text, NULL, 10))
		vs_quit(VS_REFUSED, "%s needs a number of ranks, not '%s'", option, text);
	request.ranks += (rlim_t)MIN(strtol(text, NULL, 10), VS_MAX_RANKS);
}

/* Returns what follows the option and its values. */
static char **read_option(char **word)
{
	const struct option *option = option_named(*word);
	char *attached = strchr(*word, '=');
	size_t count = 1 + (size_t)option->values;

	/* --trace=t and -genv NAME=VALUE each save a word. */
	count -= option->values && (attached || (count == 3 && word[1] && strchr(word[1], '=')));
	for (size_t i = 1; i < count; i++)
		if (!word[i])
			vs_quit(VS_REFUSED, "%s needs a value", *word);
	if (option->role == RANKS)
		count_ranks(*word, attached ? attached + 1 : word[1]);
	if (option->role >= VERSION) {
		fputs(option->role == HELP ? usage : "verbscope-mpirun " VS_VERSION "\n", stdout);
		exit(0);
	}
	request.has[option->role] = true;
	if (option->role == TRACE)
		request.trace = attached ? attached + 1 : word[1];
	else if (option->role <= FOR_DEVICE)
		add(option->role <= FOR_HYDRA	 ? &request.hydra
		    : option->role == FOR_RECORD ? &request.record
						 : &request.device,
		    word, count);
	return word + count;
}

/* One job has one preload, and so one ABI. */
static void note_abi(enum vs_abi abi)
{
	request.has_mpich_abi |= abi == VS_MPICH_ABI;
	request.has[ABI] |= abi == VS_STANDARD_ABI;
	if (request.has_mpich_abi && request.has[ABI])
		vs_quit(VS_REFUSED, "a program that was built for MPICH's ABI cannot run with "
				    "--abi, or beside one of the standard ABI");
}

static void read_commands(char **word)
{
	for (;;) {
		size_t count = 0;

		while (*word && **word == '-' && strcmp(*word, "--"))
			word = read_option(word);
		word += *word && !strcmp(*word, "--");
		while (word[count] && strcmp(word[count], ":"))
			count++;
		if (!count)
			vs_quit(VS_REFUSED, "no program given: verbscope-mpirun -n N PROGRAM...");
		if (!request.has[SECOND_RUN])
			note_abi(vs_check_command(word, (int)count, request.folder,
						  request.has[INDIRECT]));
		add(&request.hydra, word, count + (word[count] != NULL));
		if (!word[count])
			return;
		word += count + 1;
	}
}

static void find_library(void)
{
	char path[PATH_MAX];

	if (!vs_find_prefix(request.prefix))
		vs_quit(VS_REFUSED, VS_NO_PREFIX ": %m");
	snprintf(request.folder, sizeof(request.folder), "%s/" VS_PRIVATE_DIR "/mpi",
		 request.prefix);
	snprintf(path, sizeof(path), "%s/libmpi_verbscope.so", request.folder);
	if (access(path, R_OK))
		vs_quit(VS_REFUSED, "the installation is incomplete: %s: %m", path);
	if (!vs_loader_can_search(request.folder))
		vs_quit(VS_REFUSED, VS_CANNOT_SEARCH, request.folder);
	if (!vs_set_list("LD_LIBRARY_PATH", request.folder, getenv("LD_LIBRARY_PATH")))
		vs_quit(VS_REFUSED, "out of memory");
}

static bool has_active_port(const char *device)
{
	char pattern[PATH_MAX];
	bool is_active = false;
	glob_t ports;

	snprintf(pattern, sizeof(pattern), "%s/ports/*/state", device);
	if (glob(pattern, 0, NULL, &ports))
		return false;
	for (size_t i = 0; i < ports.gl_pathc && !is_active; i++) {
		FILE *state = fopen(ports.gl_pathv[i], "re");

		is_active = state && fgetc(state) == '0' + IBV_PORT_ACTIVE;
		if (state)
			fclose(state);
	}
	globfree(&ports);
	return is_active;
}

/*
 * A trace would take a process that opens one for a rank, so the ports are read from sysfs. A host
 * without devices need not have the library.
 */
static const char *real_device(void)
{
	void *verbs = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL);
	struct ibv_device **(*list)(int *) = verbs ? dlsym(verbs, "ibv_get_device_list") : NULL;
	struct ibv_device **devices = list ? list(NULL) : NULL;

	while (devices && *devices && !has_active_port((*devices)->ibdev_path))
		devices++;
	return devices && *devices ? (*devices)->name : NULL;
}

__attribute__((noreturn)) static void become(const struct words *command)
{
	execvp(command->at[0], command->at);
	vs_quit(VS_REFUSED, "cannot run %s: %m", command->at[0]);
}

/* Returns whether the software device has yet to be started. */
static bool choose_device(void)
{
	bool is_there = getenv(VS_ENV_FABRIC),
	     is_asked = request.has[SOFT] || request.has[FOR_DEVICE];
	const char *named = getenv(VS_ENV_MPI_DEVICE);
	const char *real = is_there || is_asked ? NULL : real_device();

	if (is_there && request.has[FOR_DEVICE])
		vs_quit(VS_REFUSED,
			"the software device is running already; give %s to the command that "
			"started it",
			request.device.at[0]);
	if (request.has[QUIET])
		return !real && !is_there;
	if (real)
		fprintf(stderr, "verbscope-mpirun: using the RDMA device %s\n",
			named && *named ? named : real);
	else
		fprintf(stderr, "verbscope-mpirun: using the software device%s\n",
			is_there || is_asked ? "" : ", as this host has no active RDMA port");
	return !real && !is_there;
}

static void run_under_verbscope(bool needs_soft)
{
	char verbscope[PATH_MAX], self[PATH_MAX];
	struct words command = { 0 };

	snprintf(verbscope, sizeof(verbscope), "%s/bin/verbscope", request.prefix);
	snprintf(self, sizeof(self), "%s/bin/verbscope-mpirun", request.prefix);
	ADD(&command, verbscope, request.trace ? "record" : "soft");
	if (request.trace)
		ADD(&command, "-o", request.trace);
	if (request.trace && needs_soft)
		ADD(&command, "--soft");
	add(&command, request.record.at, request.record.count);
	add(&command, request.device.at, request.device.count);
	ADD(&command, "--", self, AGAIN);
	if (request.has[ABI])
		ADD(&command, "--abi");
	add(&command, request.hydra.at, request.hydra.count);
	become(&command);
}

/* Under the usual soft limit, Hydra fails at some 250 ranks on a host. */
static void make_room_for_hydra(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, HYDRA_FILES(request.ranks)));
	setrlimit(RLIMIT_NOFILE, &files);
}

int main(int argc, char **argv)
{
	struct words command = { 0 };
	char hydra[PATH_MAX];
	bool needs_soft;

	find_library();
	read_commands(argv + 1);
	if (request.record.count && !request.trace)
		vs_quit(VS_REFUSED, "%s needs --trace TRACE", request.record.at[0]);
	if (!vs_find_bundled("hydra/" HYDRA, hydra) && !vs_find_program(HYDRA, hydra))
		vs_quit(VS_REFUSED, "cannot find " HYDRA ", which comes with MPICH");
	needs_soft = !request.has[SECOND_RUN] && choose_device();
	if (needs_soft || request.trace)
		run_under_verbscope(needs_soft);
	make_room_for_hydra();
	ADD(&command, hydra, "-genv", "LD_PRELOAD", vs_preloads(request.folder, request.has[ABI]));
	add(&command, request.hydra.at, request.hydra.count);
	become(&command);
}
