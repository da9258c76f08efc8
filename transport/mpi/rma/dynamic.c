/*
 * Dynamic windows. Each rank keeps a table of what it has attached, in registered memory. An origin
 * reads that when it lacks an address, and again after the owner has told it of a detach.
 */
#include "transport/mpi/library.h"

#define FIRST_ROOM 128

/* Of attached memory, or of a table. An outgrown table stays, as an origin may be reading it. */
struct vs_registration {
	struct ibv_mr *region;
	const void *attached;
	struct vs_span *table;
	struct vs_registration *prev, *next;
};

static struct vs_spans *own_table(struct vs_win *win)
{
	return &win->members[win->comm->rank].attached;
}

/* The index of the first span that ends after the address. */
static size_t place_in(const struct vs_spans *spans, uint64_t address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (spans->at[middle].address + spans->at[middle].bytes <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool find_in(const struct vs_spans *spans, uint64_t address, struct vs_span *span)
{
	size_t i = place_in(spans, address);

	if (i == spans->count || spans->at[i].address > address)
		return false;
	*span = spans->at[i];
	return true;
}

static void read_from(struct vs_win *win, int rank, void *data, struct vs_span span)
{
	struct vs_remote read;

	vs_start_copy(&read, vs_peer_of(win, rank), VS_RMA_READ, data, span);
	vs_await_remote(&read);
}

/* The version is read apart, as a read need not take its bytes in order. */
static void read_table(struct vs_win *win, int rank)
{
	struct vs_directory directory;
	struct vs_span *table = NULL;
	uint64_t before, after;

	do {
		read_from(win, rank, &before, VS_CONTROL(win, rank, directory.version));
		read_from(win, rank, &directory, VS_CONTROL(win, rank, directory));
		read_from(win, rank, &after, VS_CONTROL(win, rank, directory.version));
		if (before != after || before % 2)
			continue;
		table = vs_resize(table, directory.table.bytes, 1);
		read_from(win, rank, table, directory.table);
		read_from(win, rank, &after, VS_CONTROL(win, rank, directory.version));
	} while (before != after || before % 2);
	free(win->members[rank].attached.at);
	win->members[rank].attached =
		(struct vs_spans){ table, directory.table.bytes / sizeof(*table), 0 };
}

bool vs_find_attached(struct vs_win *win, int rank, uint64_t address, struct vs_span *span)
{
	struct vs_spans *known = &win->members[rank].attached;

	if (__atomic_exchange_n(&win->control->mailboxes[rank].has_detached, false,
				__ATOMIC_SEQ_CST))
		known->count = 0;
	if (find_in(known, address, span))
		return true;
	if (rank == win->comm->rank)
		return false;
	read_table(win, rank);
	return find_in(known, address, span);
}

static int add_registration(struct vs_win *win, struct vs_span *span, struct vs_registration model)
{
	int error = vs_expose(span, win->comm, &model.region);
	struct vs_registration *registration;

	if (error)
		return error;
	registration = VS_NEW(struct vs_registration);
	*registration = model;
	DL_PREPEND(win->registrations, registration);
	return MPI_SUCCESS;
}

static void drop_registration(struct vs_win *win, struct vs_registration *registration)
{
	DL_DELETE(win->registrations, registration); /* NOLINT(clang-analyzer-*): utlist */
	vs_net_conceal(registration->region);
	free(registration->table);
	free(registration);
}

static void next_version(struct vs_win *win)
{
	__atomic_fetch_add(&win->control->directory.version, 1, __ATOMIC_SEQ_CST);
	/* On AArch64 a later store could else be seen before that one. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

static int make_room(struct vs_win *win)
{
	struct vs_spans *own = own_table(win);
	size_t room = 2 * own->room + FIRST_ROOM;
	struct vs_span *table = vs_new_pages(room * sizeof(*table));
	struct vs_span span = { (uintptr_t)table, room * sizeof(*table), 0 };
	int error = add_registration(win, &span, (struct vs_registration){ .table = table });

	if (error) {
		free(table);
		return error;
	}
	span.bytes = own->count * sizeof(*table);
	if (own->count)
		memcpy(table, own->at, span.bytes);
	*own = (struct vs_spans){ table, own->count, room };
	next_version(win);
	win->control->directory.table = span;
	next_version(win);
	return MPI_SUCCESS;
}

/* Puts `added` at that index; or without it, takes the span there out. */
static void change_table(struct vs_win *win, size_t i, const struct vs_span *added)
{
	struct vs_spans *own = own_table(win);

	next_version(win);
	if (added) {
		memmove(&own->at[i + 1], &own->at[i], (own->count++ - i) * sizeof(*added));
		own->at[i] = *added;
	} else {
		memmove(&own->at[i], &own->at[i + 1], (--own->count - i) * sizeof(*added));
	}
	win->control->directory.table.bytes = own->count * sizeof(*added);
	next_version(win);
}

static int check_dynamic(const struct vs_win *win)
{
	return win->flavor == MPI_WIN_FLAVOR_DYNAMIC
		       ? MPI_SUCCESS
		       : vs_fail(MPI_ERR_RMA_FLAVOR, "the window is not dynamic");
}

int vs_mpi_win_attach(struct vs_win *win, void *base, MPI_Aint size)
{
	struct vs_spans *own = own_table(win);
	struct vs_span span = { (uintptr_t)base, (uint64_t)size, 0 };
	size_t i = place_in(own, span.address);
	int error = check_dynamic(win);

	if (error || size < 0)
		return error ?: vs_fail(MPI_ERR_SIZE, "the size is negative: %ld", size);
	if (size && i < own->count && own->at[i].address < span.address + span.bytes)
		return vs_fail(MPI_ERR_RMA_ATTACH, "it overlaps the %lu bytes at 0x%lx",
			       own->at[i].bytes, own->at[i].address);
	error = (own->count == own->room ? make_room(win) : MPI_SUCCESS)
			?: add_registration(win, &span,
					    (struct vs_registration){ .attached = base });
	if (!error && size)
		change_table(win, i, &span);
	return error;
}

static void tell_of_detach(struct vs_win *win)
{
	int size = win->comm->group->size, own = win->comm->rank;
	struct vs_remote *notes = vs_new((size_t)size, sizeof(*notes));
	uint64_t yes = true;

	for (int rank = 0; rank < size; rank++)
		if (rank != own)
			vs_start_copy(&notes[rank], vs_peer_of(win, rank), VS_RMA_WRITE, &yes,
				      VS_CONTROL(win, rank, mailboxes[own].has_detached));
	for (int rank = 0; rank < size; rank++)
		if (rank != own)
			vs_await_remote(&notes[rank]);
	free(notes);
}

int vs_mpi_win_detach(struct vs_win *win, const void *base)
{
	struct vs_spans *own = own_table(win);
	struct vs_registration *registration = win->registrations;
	size_t i = place_in(own, (uintptr_t)base);
	int error = check_dynamic(win);

	while (registration && (registration->table || registration->attached != base))
		registration = registration->next;
	if (error || !registration)
		return error ?: vs_fail(MPI_ERR_BASE, "nothing is attached at %p", base);
	if (i < own->count && own->at[i].address == (uintptr_t)base)
		change_table(win, i, NULL);
	drop_registration(win, registration);
	tell_of_detach(win);
	return MPI_SUCCESS;
}

void vs_detach_all(struct vs_win *win)
{
	while (win->registrations)
		drop_registration(win, win->registrations);
	*own_table(win) = (struct vs_spans){ 0 };
}
