/*
 * Fair reader-writer locks, by tickets. One word counts the requests and one the releases, writers
 * in the high half and readers in the low. A writer waits for all that came before it, and a reader
 * for the writers. A carry from the low half is one more writer in both words.
 *
 * A waiter does not poll the network, which would look like progress in a trace. It leaves its
 * ticket with the target and looks once more; whoever releases reads the tickets, and wakes it.
 */
#include "transport/mpi/library.h"

#define READER UINT64_C(1)
#define WRITER (READER << 32)

static bool is_its_turn(struct vs_ticket ticket, uint64_t released)
{
	return ticket.kind == WRITER ? released == ticket.before
				     : released / WRITER == ticket.before / WRITER;
}

/* Adds to one word, and then reads the other. */
static struct vs_lock_counts add_and_look(struct vs_win *win, int rank, enum vs_lock lock,
					  uint64_t requests, uint64_t releases)
{
	int peer = vs_peer_of(win, rank);
	struct vs_remote requested, released;

	if (releases)
		vs_start_add(&released, peer, VS_CONTROL(win, rank, locks[lock].released), releases,
			     win->has_atomics);
	vs_start_add(&requested, peer, VS_CONTROL(win, rank, locks[lock].requested), requests,
		     win->has_atomics);
	if (!releases)
		vs_start_add(&released, peer, VS_CONTROL(win, rank, locks[lock].released), 0,
			     win->has_atomics);
	return (struct vs_lock_counts){ vs_await_remote(&requested),
					vs_await_remote(&released) + releases };
}

static void trace(enum vs_rma_step step, const struct vs_win *win, int rank, enum vs_lock lock)
{
	vs_net_trace(step, vs_peer_of(win, rank), VS_CONTROL(win, rank, locks[lock]));
}

static void await_turn(struct vs_win *win, int rank, enum vs_lock lock, struct vs_ticket ticket)
{
	uint64_t *is_woken = &win->control->mailboxes[rank].is_woken[lock];
	struct vs_remote note;

	trace(VS_RMA_LOCK_WAIT, win, rank, lock);
	vs_start_copy(&note, vs_peer_of(win, rank), VS_RMA_WRITE, &ticket,
		      VS_CONTROL(win, rank, mailboxes[win->comm->rank].waits[lock]));
	vs_await_remote(&note);
	for (;;) {
		__atomic_store_n(is_woken, false, __ATOMIC_SEQ_CST);
		if (is_its_turn(ticket, add_and_look(win, rank, lock, 0, 0).released))
			return;
		VS_POLL_UNTIL(__atomic_load_n(is_woken, __ATOMIC_ACQUIRE));
	}
}

void vs_acquire(struct vs_win *win, int rank, enum vs_lock lock, bool is_exclusive)
{
	uint64_t kind = is_exclusive ? WRITER : READER;
	struct vs_lock_counts counts = add_and_look(win, rank, lock, kind, 0);
	struct vs_ticket ticket = { counts.requested, kind };

	if (!is_its_turn(ticket, counts.released))
		await_turn(win, rank, lock, ticket);
	trace(VS_RMA_LOCK, win, rank, lock);
}

/* Only a writer's release lets readers in, so a ticket that is left over wakes nobody. */
static void wake_next(struct vs_win *win, int rank, enum vs_lock lock, uint64_t released,
		      bool was_exclusive)
{
	size_t size = (size_t)win->comm->group->size;
	struct vs_mailbox *mailboxes = vs_new(size, sizeof(*mailboxes));
	struct vs_remote *calls = vs_new(size, sizeof(*calls)), *next = calls;
	uint64_t yes = true;

	vs_start_copy(calls, vs_peer_of(win, rank), VS_RMA_READ, mailboxes,
		      vs_control_at(win, rank, win->control->mailboxes, size * sizeof(*mailboxes)));
	vs_await_remote(calls);
	for (int waiter = 0; waiter < (int)size; waiter++) {
		struct vs_ticket ticket = mailboxes[waiter].waits[lock];

		if ((ticket.kind == WRITER || (ticket.kind && was_exclusive)) &&
		    is_its_turn(ticket, released))
			vs_start_copy(next++, vs_peer_of(win, waiter), VS_RMA_WRITE, &yes,
				      VS_CONTROL(win, waiter, mailboxes[rank].is_woken[lock]));
	}
	while (next > calls)
		vs_await_remote(--next);
	free(calls);
	free(mailboxes);
}

void vs_relinquish(struct vs_win *win, int rank, enum vs_lock lock, bool is_exclusive)
{
	struct vs_lock_counts counts =
		add_and_look(win, rank, lock, 0, is_exclusive ? WRITER : READER);

	trace(VS_RMA_UNLOCK, win, rank, lock);
	is_exclusive |= !(counts.released % WRITER);
	if (is_exclusive ? counts.requested != counts.released
			 : counts.requested / WRITER != counts.released / WRITER)
		wake_next(win, rank, lock, counts.released, is_exclusive);
}
