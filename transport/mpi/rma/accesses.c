/* Puts and gets: each is one access of the transport, to as many spans as the target's type has. */
#include "transport/mpi/library.h"

/* A call waits while a window has this many accesses under way, which bounds their memory. */
#define MOST_PENDING 1024

struct operation {
	struct vs_access access;
	struct vs_spans spans;
	struct vs_win *win;
	int rank;
	struct vs_request *request; /* or NULL */
	struct vs_data origin;
	MPI_Count bytes;
	char packed[]; /* unless the origin is flat */
};

int vs_check_member(const struct vs_win *win, int rank)
{
	return vs_check_peer(win->comm, rank, false);
}

int vs_check_target(struct vs_win *win, struct vs_target target, bool has_request)
{
	int error = vs_check_member(win, target.rank);
	bool is_null = target.rank == MPI_PROC_NULL;

	if (error || is_null)
		return error;
	if (win->members[target.rank].lock ||
	    (!has_request && win->members[target.rank].is_started))
		return MPI_SUCCESS;
	if (has_request || !win->is_fenced || win->locks || win->started)
		return vs_fail(MPI_ERR_RMA_SYNC, "there is no %s rank %d",
			       has_request ? "lock on" : "epoch for an access to", target.rank);
	win->has_fenced_access = true;
	return MPI_SUCCESS;
}

static void add_span(struct vs_spans *spans, struct vs_span span)
{
	if (spans->count == spans->room)
		spans->at = vs_resize(spans->at, spans->room = 2 * spans->room + 1, sizeof(span));
	spans->at[spans->count++] = span;
}

static int locate_attached(struct vs_win *win, int rank, struct vs_piece piece,
			   struct vs_spans *spans)
{
	uint64_t address = (uint64_t)piece.offset, end = address + (uint64_t)piece.bytes;
	struct vs_span found;

	for (; address < end; address = found.address + found.bytes) {
		if (!vs_find_attached(win, rank, address, &found))
			return vs_fail(MPI_ERR_RMA_RANGE, "rank %d has attached nothing at 0x%lx",
				       rank, address);
		add_span(spans,
			 (struct vs_span){ address, MIN(end, found.address + found.bytes) - address,
					   found.rkey });
	}
	return MPI_SUCCESS;
}

static int locate_piece(struct vs_win *win, int rank, struct vs_piece piece, struct vs_spans *spans)
{
	struct vs_span memory = win->members[rank].offer.memory;

	if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
		return locate_attached(win, rank, piece, spans);
	if (piece.offset < 0 || piece.bytes > (MPI_Count)memory.bytes - piece.offset)
		return vs_fail(MPI_ERR_RMA_RANGE,
			       "%ld bytes at offset %ld are outside the %lu of rank %d",
			       piece.bytes, piece.offset, memory.bytes, rank);
	add_span(spans, (struct vs_span){ memory.address + (uint64_t)piece.offset,
					  (uint64_t)piece.bytes, memory.rkey });
	return MPI_SUCCESS;
}

int vs_locate(struct vs_win *win, struct vs_target target, MPI_Count bytes, struct vs_spans *spans)
{
	MPI_Aint start;
	struct vs_pieces pieces;
	struct vs_data data;
	int error = MPI_SUCCESS;

	if (__builtin_mul_overflow(target.disp, win->members[target.rank].offer.unit, &start) ||
	    (start < 0 && win->flavor != MPI_WIN_FLAVOR_DYNAMIC))
		return vs_fail(MPI_ERR_DISP, "target_disp is %ld", target.disp);
	data = (struct vs_data){ (char *)start, target.count, target.type };
	if (bytes && vs_is_flat(data))
		return locate_piece(win, target.rank,
				    (struct vs_piece){ (MPI_Aint)vs_first_byte(data), bytes },
				    spans);
	pieces = vs_pieces_of(data, bytes);
	for (size_t i = 0; i < pieces.count && !error; i++)
		error = locate_piece(win, target.rank, pieces.at[i], spans);
	free(pieces.at);
	return error;
}

static void done(struct vs_access *access)
{
	struct operation *operation = (struct operation *)access;

	if (access->verb == VS_RMA_READ && access->data == operation->packed)
		vs_unpack(operation->packed, operation->bytes, operation->origin);
	operation->win->pending--;
	operation->win->members[operation->rank].pending--;
	if (operation->request)
		vs_complete(operation->request);
	vs_wake_waiters();
	vs_release(operation->origin.type);
	free(operation->spans.at);
	free(operation);
}

static void submit(struct operation *operation)
{
	operation->win->pending++;
	operation->win->members[operation->rank].pending++;
	vs_submit(&operation->access, true);
}

static int start(struct vs_request *request)
{
	submit(request->detail);
	return MPI_SUCCESS;
}

int vs_mpi_access(struct vs_request *request, int verb, struct vs_data origin,
		  struct vs_target target, struct vs_win *win)
{
	static const struct vs_request_class class = { .start = start };
	MPI_Count theirs = target.count * target.type->size,
		  bytes = verb == VS_RMA_WRITE ? vs_size(origin) : theirs;
	int error = vs_check_target(win, target, request != NULL);
	bool is_flat = vs_is_flat(origin);
	struct vs_spans spans = { 0 };
	struct operation *operation;

	if (request)
		vs_describe_done(request);
	if (error || target.rank == MPI_PROC_NULL)
		return error;
	error = vs_truncated(bytes, MIN(theirs, vs_size(origin)))
			?: vs_locate(win, target, bytes, &spans);
	if (error) {
		free(spans.at);
		return error;
	}
	VS_WAIT_UNTIL(win->pending < MOST_PENDING);
	operation = vs_resize(NULL, 1, sizeof(*operation) + (is_flat ? 0 : (size_t)bytes));
	*operation = (struct operation){ { vs_peer_of(win, target.rank), verb,
					   is_flat ? vs_first_byte(origin) : operation->packed,
					   spans.at, spans.count, .done = done },
					 spans,
					 win,
					 target.rank,
					 request,
					 origin,
					 bytes };
	vs_hold(origin.type);
	if (!is_flat && verb == VS_RMA_WRITE)
		vs_pack(origin, operation->packed);
	if (request) {
		request->class = &class;
		request->detail = operation;
	} else {
		submit(operation);
	}
	return MPI_SUCCESS;
}
