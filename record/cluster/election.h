/*
 * One recorder for each host. Of the processes that want one, the first to bind the run's socket
 * starts it, apart from itself: its own rank may end first, and the launcher must see that.
 * All of them then are the recorder's members, and exchange notes with it.
 */
#ifndef VS_RECORD_CLUSTER_ELECTION_H
#define VS_RECORD_CLUSTER_ELECTION_H

#include "record/output.h"

enum vs_note_kind {
	/* From a member. */
	VS_NOTE_HELLO,	 /* `number` is its rank; or -1, and it speaks for the process `status` */
	VS_NOTE_RUNS,	 /* its command */
	VS_NOTE_REAPED,	 /* the process `number`, with `status` */
	VS_NOTE_SIGNAL,	 /* `number` asks for the job's end */
	VS_NOTE_LEAVING, /* the recorder hangs up when it may */
	/* From the recorder. */
	VS_NOTE_READY,	 /* `text` is the scratch folder */
	VS_NOTE_REFUSED, /* `number` is an errno */
	VS_NOTE_SAY,	 /* `text` is for stderr */
	VS_NOTE_END,	 /* the command, as the capture is taken; `number` is the signal or 0 */
};

struct vs_note {
	enum vs_note_kind kind;
	int number, status;
	char text[PATH_MAX];
};

bool vs_send_note(int socket, const struct vs_note *note);
#define VS_SEND_NOTE(socket, ...) vs_send_note(socket, &(struct vs_note){ .kind = __VA_ARGS__ })
/* Returns 1; 0 if the other end has hung up; or -1 if `flags` has MSG_DONTWAIT and none is there.
 */
int vs_receive_note(int socket, struct vs_note *note, int flags);
/* Whether the other end belongs to this user. */
bool vs_is_ours(int socket);

/*
 * Returns a socket to this host's recorder once that is ready, and writes its scratch folder; or a
 * negative errno, having said why. The winner's grandchild calls `serve`, with the listening socket
 * as its stdin and a file for its messages as its stderr.
 */
int vs_elect_recorder(const struct vs_output *output, int rank, char scratch[PATH_MAX],
		      void (*serve)(void *data), void *data);

#endif
