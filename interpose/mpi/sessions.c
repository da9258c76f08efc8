#include "interpose/mpi/sessions.h"

#include "interpose/mpi/ask.h"

#include <stdlib.h>
#include <utlist.h>

/* Arguments of MPI_Session_init and MPI_Session_finalize. */
enum { MADE = 2, CLOSED = 0 };

struct session {
	uintptr_t handle;
	struct session *next;
};

/* Held while the library is asked, so that no thread closes the session meanwhile. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *sessions;
/* These count a call from its start. */
static uint32_t open_sessions;
static bool has_world, ever_opened;

static void count(enum vs_mpi_function function, bool is_undone)
{
	bool opens = function != VS_MPI_Finalize && function != VS_MPI_Session_finalize;

	if (vs_mpi_info(function)->variety != VS_IS_SESSION)
		has_world = opens != is_undone;
	else if (opens != is_undone)
		open_sessions++;
	else if (open_sessions)
		open_sessions--;
	ever_opened |= open_sessions > 0;
	if (ever_opened)
		VS_EMIT(mpi_session, .sessions = open_sessions, .has_world = has_world);
}

static bool forget(const void *place)
{
	struct session *session = NULL;

	if (place)
		LL_SEARCH_SCALAR(sessions, session, handle, vs_handle_at(place, 0));
	if (!session)
		return false;
	LL_DELETE(sessions, session);
	free(session);
	return true;
}

static void remember(const void *place)
{
	struct session *session = malloc(sizeof(*session));

	if (!session)
		return;
	session->handle = vs_handle_at(place, 0);
	LL_PREPEND(sessions, session);
}

void vs_sessions_enter(const struct vs_call *call)
{
	enum vs_mpi_function function = call->hook->function;

	pthread_mutex_lock(&lock);
	if (function != VS_MPI_Session_finalize || forget((const void *)call->words[CLOSED]))
		count(function, false);
	pthread_mutex_unlock(&lock);
}

void vs_sessions_leave(const struct vs_call *call, enum vs_mpi_error error)
{
	if (call->hook->function != VS_MPI_Session_init)
		return;
	pthread_mutex_lock(&lock);
	if (error)
		count(VS_MPI_Session_init, true);
	else
		remember((const void *)call->words[MADE]);
	pthread_mutex_unlock(&lock);
}

void vs_with_session_world(void (*use)(uintptr_t group, void *data), void *data)
{
	uintptr_t group = 0;

	pthread_mutex_lock(&lock);
	if (sessions &&
	    ASK(Group_from_session_pset, sessions->handle, AT("mpi://WORLD"), AT(&group))) {
		use(vs_handle_at(&group, 0), data);
		ASK(Group_free, AT(&group));
	}
	pthread_mutex_unlock(&lock);
}
