#include "record/cluster/election.h"

#include "record/support.h"
#include "tracepoints/events.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A recorder that is just finishing hangs up on newcomers, and so does one that crashes. */
#define ATTEMPTS 5
#define BACKLOG 4096

bool vs_send_note(int socket, const struct vs_note *note)
{
	return send(socket, note, offsetof(struct vs_note, text) + strlen(note->text),
		    MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

int vs_receive_note(int socket, struct vs_note *note, int flags)
{
	ssize_t length;

	*note = (struct vs_note){ 0 };
	length = TEMP_FAILURE_RETRY(recv(socket, note, sizeof(*note) - 1, flags));
	/* A reset is reported ahead of the notes that came before it. */
	if (length < 0 && errno == ECONNRESET)
		length = recv(socket, note, sizeof(*note) - 1, flags);
	return length < 0 && errno == EAGAIN ? -1 : length > 0;
}

bool vs_is_ours(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

static uintmax_t namespace_number(const char *path)
{
	struct stat space;

	return stat(path, &space) ? 0 : space.st_ino;
}

/*
 * The name is abstract, so it goes with the recorder. Ranks in containers of their own could not
 * share pids or buffers; but where `scratch` is given, all who see the same place for it must.
 */
static void name_socket(struct sockaddr_un *address, const struct vs_output *output,
			const char *scratch)
{
	uintmax_t files = namespace_number("/proc/self/ns/mnt");
	uintmax_t host = namespace_number("/proc/self/ns/uts");
	char path[PATH_MAX];
	struct stat place;

	snprintf(path, sizeof(path), "%s", scratch);
	if (*scratch && !stat(dirname(path), &place)) {
		files = place.st_ino;
		host = place.st_dev;
	}
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
		 "verbscope-%.16s-%jx-%jx-%jx", output->identity.run,
		 namespace_number("/proc/self/ns/pid"), files, host);
}

/* The launcher waits for all that hold a rank's descriptors, and kills by process group. */
static void detach(int listener)
{
	int nothing = open("/dev/null", O_WRONLY), messages = memfd_create("messages", 0);

	setsid();
	dup2(listener, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
	dup2(messages < 0 ? nothing : messages, STDERR_FILENO);
	fcntl(STDERR_FILENO, F_SETFL, O_APPEND);
	vs_close_from(STDERR_FILENO + 1);
	vs_unbind();
}

static void stand_for_election(const struct sockaddr_un *address, void (*serve)(void *data),
			       void *data)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
	pid_t child = -1;

	if (listener < 0)
		return;
	if (!bind(listener, (const struct sockaddr *)address, sizeof(*address)) &&
	    !listen(listener, BACKLOG))
		child = fork();
	if (!child) {
		if (!fork()) {
			detach(listener);
			serve(data);
		}
		_exit(0);
	}
	close(listener);
	if (child > 0)
		vs_wait_for(child);
}

/* Returns 0, -EAGAIN if the recorder has gone, or the error that it has explained. */
static int greet(int fd, const struct vs_output *output, int rank, char scratch[PATH_MAX])
{
	struct vs_note note;

	if (!vs_is_ours(fd))
		return vs_fail(-EPERM, "another user holds the socket of this run");
	VS_SEND_NOTE(fd, VS_NOTE_HELLO, rank, getppid());
	while (vs_receive_note(fd, &note, 0) > 0) {
		if (note.kind == VS_NOTE_READY) {
			memcpy(scratch, note.text, PATH_MAX);
			return 0;
		}
		if (note.kind == VS_NOTE_REFUSED)
			return note.number == EEXIST ? vs_refuse_to_overwrite(output->trace) : -EIO;
		if (note.kind == VS_NOTE_SAY)
			dprintf(STDERR_FILENO, "%s", note.text);
	}
	return -EAGAIN;
}

int vs_elect_recorder(const struct vs_output *output, int rank, char scratch[PATH_MAX],
		      void (*serve)(void *data), void *data)
{
	struct sockaddr_un address;

	name_socket(&address, output, scratch);
	for (uint64_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		int fd, error;

		vs_sleep(attempt * attempt * 20 * VS_MS);
		stand_for_election(&address, serve, data);
		fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
		if (fd < 0)
			return vs_fail(-errno, "cannot reach this host's recorder");
		error = connect(fd, (const struct sockaddr *)&address, sizeof(address))
				? -EAGAIN
				: greet(fd, output, rank, scratch);
		if (!error)
			return fd;
		close(fd);
		if (error != -EAGAIN)
			return error;
	}
	vs_say("cannot start a recorder on %s", output->host);
	return -ECHILD;
}
