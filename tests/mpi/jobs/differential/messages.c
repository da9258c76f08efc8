/* A burst of messages, sent in any mode and received in any order that leaves no choice. */
#include "tests/mpi/jobs/differential/differential.h"

enum { MESSAGES = 40, TAGS = 3 };
enum style { EXACT, ANY_TAG, ANY_SOURCE, PROBED, STYLES };

struct message {
	int source, dest, tag, count, mode;
};

static void start_send(MPI_Comm comm, MPI_Datatype type, struct message message,
		       MPI_Request *request)
{
	__typeof__(MPI_Isend) *const calls[] = { MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Send_init };

	calls[message.mode](new_buffer(type, message.count).at, message.count, type, message.dest,
			    message.tag, comm, request);
	if (calls[message.mode] == MPI_Send_init)
		MPI_Start(request);
}

/* One of them, or some, or all. False once none is left. */
static bool complete(int way, MPI_Request *requests, MPI_Status *statuses)
{
	int count = 1, indices[MESSAGES], is_done = false;
	MPI_Status some[MESSAGES];

	if (way == 0)
		MPI_Waitall(MESSAGES, requests, statuses);
	while (way == 1 && !is_done)
		MPI_Testall(MESSAGES, requests, &is_done, statuses);
	if (way == 2)
		MPI_Waitany(MESSAGES, requests, indices, some);
	while (way == 3 && !is_done)
		MPI_Testany(MESSAGES, requests, indices, &is_done, some);
	if (way > 3)
		(way == 4 ? MPI_Waitsome : MPI_Testsome)(MESSAGES, requests, &count, indices, some);
	if (way < 2 || count == MPI_UNDEFINED || (count && *indices == MPI_UNDEFINED))
		return false;
	for (int i = 0; i < count; i++)
		statuses[indices[i]] = some[i];
	return true;
}

static void receive(MPI_Comm comm, MPI_Datatype type, int most, const struct message *messages,
		    enum style style)
{
	MPI_Request requests[MESSAGES];
	MPI_Status statuses[MESSAGES];
	struct buffer buffers[MESSAGES] = { 0 };
	int order[MESSAGES], way = draw(6), count;

	shuffle(order, MESSAGES);
	for (int i = 0; i < MESSAGES; i++) {
		struct message message = messages[order[i]];
		MPI_Message matched;

		requests[i] = MPI_REQUEST_NULL;
		if (message.dest != rank_in(comm))
			continue;
		buffers[i] = new_buffer(type, most);
		if (style == PROBED) {
			MPI_Mprobe(message.source, message.tag, comm, &matched, MPI_STATUS_IGNORE);
			MPI_Imrecv(buffers[i].at, most, type, &matched, &requests[i]);
		} else {
			MPI_Irecv(buffers[i].at, most, type,
				  style == ANY_SOURCE ? MPI_ANY_SOURCE : message.source,
				  style == ANY_TAG ? MPI_ANY_TAG : message.tag, comm, &requests[i]);
		}
	}
	while (complete(way, requests, statuses))
		continue;
	for (int i = 0; i < MESSAGES; i++) {
		if (!buffers[i].memory)
			continue;
		MPI_Get_count(&statuses[i], type, &count);
		note("<%d,%d,%d", statuses[i].MPI_SOURCE, statuses[i].MPI_TAG, count);
		note_buffer(buffers[i]);
	}
}

void trade_messages(MPI_Comm comm)
{
	struct types types = draw_types();
	int most = draw_count(types.out, TAGS * TAGS), room;
	struct message messages[MESSAGES];
	enum style style = draw(STYLES);
	MPI_Request sends[MESSAGES];
	void *attached;

	note("messages %d", style);
	MPI_Pack_size(most, types.out, comm, &room);
	room = MESSAGES * (room + MPI_BSEND_OVERHEAD);
	MPI_Buffer_attach(malloc((size_t)room), room);
	for (int i = 0; i < MESSAGES; i++) {
		messages[i].source = draw(size_of(comm));
		messages[i].dest = draw(size_of(comm));
		messages[i].tag = style == ANY_SOURCE ? i : draw(TAGS);
		messages[i].count = draw(most + 1);
		messages[i].mode = draw(4);
		sends[i] = MPI_REQUEST_NULL;
		if (messages[i].source == rank_in(comm))
			start_send(comm, types.out, messages[i], &sends[i]);
	}
	receive(comm, types.in, most, messages, style);
	for (int i = 0; i < MESSAGES; i++) {
		MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
		if (sends[i] != MPI_REQUEST_NULL)
			MPI_Request_free(&sends[i]);
	}
	MPI_Buffer_detach(&attached, &room);
	free(attached);
	MPI_Barrier(comm);
}
