#include "record/cluster/members.h"

#include "base/clock.h"
#include "record/support.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

struct vs_member {
	int socket;
	bool admitted, has_command, leaving;
	struct vs_member *prev, *next;
};

static void listen_to(const struct vs_members *members, int socket, struct vs_member *member)
{
	epoll_ctl(members->epoll, EPOLL_CTL_ADD, socket,
		  &(struct epoll_event){ .events = EPOLLIN, .data.ptr = member });
}

void vs_open_members(struct vs_members *members, const struct vs_output *output,
		     const char *scratch)
{
	*members = (struct vs_members){ .epoll = epoll_create1(EPOLL_CLOEXEC),
					.numbers = json_array(),
					.greeted_ns = vs_now(),
					.output = output,
					.scratch = scratch };
	listen_to(members, STDIN_FILENO, NULL);
}

static void drop(struct vs_members *members, struct vs_member *member)
{
	if (member->admitted && !member->leaving) {
		members->present--;
		members->some_vanished = true;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list */
	DL_DELETE(members->all, member);
	close(member->socket);
	free(member);
}

static void take_in(struct vs_members *members)
{
	for (int socket; (socket = accept4(STDIN_FILENO, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		struct vs_member *member = vs_is_ours(socket) ? calloc(1, sizeof(*member)) : NULL;

		if (!member) {
			close(socket);
			continue;
		}
		member->socket = socket;
		DL_APPEND(members->all, member);
		listen_to(members, socket, member);
	}
}

/* Returns how much it read. */
static size_t read_messages(struct vs_note *note, off_t from)
{
	ssize_t length;

	*note = (struct vs_note){ .kind = VS_NOTE_SAY };
	length = pread(STDERR_FILENO, note->text, sizeof(note->text) - 1, from);
	return length > 0 ? (size_t)length : 0;
}

static void greet(struct vs_members *members, struct vs_member *member, int rank)
{
	struct vs_note note = { .kind = VS_NOTE_READY };

	members->greeted_ns = vs_now();
	if (!members->scratch) {
		read_messages(&note, 0);
		vs_send_note(member->socket, &note);
		VS_SEND_NOTE(member->socket, VS_NOTE_REFUSED, EIO);
		return;
	}
	if (rank >= 0 && vs_had_member(members->output, rank)) {
		VS_SEND_NOTE(member->socket, VS_NOTE_REFUSED, EEXIST);
		return;
	}
	if (rank >= 0)
		json_array_append_new(members->numbers, json_integer(rank));
	members->some_ran |= rank < 0;
	members->present++;
	member->admitted = true;
	member->has_command = rank >= 0;
	snprintf(note.text, sizeof(note.text), "%s", members->scratch);
	vs_send_note(member->socket, &note);
	if (members->ending.kind == VS_NOTE_END)
		vs_send_note(member->socket, &members->ending);
}

static void hear(struct vs_members *members, struct vs_member *member, struct vs_ranks *ranks)
{
	struct vs_note note;
	int got;

	while ((got = vs_receive_note(member->socket, &note, MSG_DONTWAIT)) > 0) {
		if (!member->admitted) {
			greet(members, member, note.number);
			members->newcomer = note.number < 0 ? note.status : 0;
		} else if (note.kind == VS_NOTE_RUNS) {
			members->some_ran = true;
		} else if (note.kind == VS_NOTE_REAPED) {
			vs_note_status(ranks, note.number, note.status);
		} else if (note.kind == VS_NOTE_SIGNAL) {
			members->signal = members->signal ?: note.number;
		} else if (note.kind == VS_NOTE_LEAVING && !member->leaving) {
			member->leaving = true;
			members->present--;
		}
	}
	if (!got)
		drop(members, member);
}

static void relay(struct vs_members *members)
{
	const struct vs_member *member;
	struct vs_note note;

	DL_FOREACH(members->all, member)
		for (size_t length; member->has_command &&
				    (length = read_messages(&note, members->relayed)) &&
				    vs_send_note(member->socket, &note);)
			members->relayed += (off_t)length;
}

void vs_hear_members(struct vs_members *members, struct vs_ranks *ranks)
{
	struct epoll_event event;

	if (members->epoll < 0)
		return;
	/* Out of descriptors, the listening socket would stay readable for ever. */
	for (int turns = 0; turns < 10000 && epoll_wait(members->epoll, &event, 1, 0) == 1; turns++)
		if (event.data.ptr)
			hear(members, event.data.ptr, ranks);
		else
			take_in(members);
	relay(members);
}

void vs_dismiss_members(struct vs_members *members, int signal)
{
	const struct vs_member *member;

	members->ending = (struct vs_note){ .kind = VS_NOTE_END, .number = signal };
	relay(members);
	DL_FOREACH(members->all, member)
		if (member->admitted)
			vs_send_note(member->socket, &members->ending);
}

void vs_release_members(struct vs_members *members)
{
	struct vs_member *member, *next;

	DL_FOREACH_SAFE(members->all, member, next)
		if (member->leaving && members->present)
			drop(members, member);
}

json_t *vs_last_words(struct vs_members *members)
{
	struct vs_note note;

	if (members->epoll < 0)
		return NULL;
	relay(members);
	return read_messages(&note, members->relayed) ? json_string(note.text) : NULL;
}
