#include "replay/parallel/messages.h"

#include "base/log.h"
#include "replay/parallel/library.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#define TAG 0
#define THREAD_FUNNELED 1
#define FAILURE 2
/* MPI's own waits spin, which would take the core from the threads that decode. */
#define SPINS 20
#define FIRST_PAUSE_US 20
#define LONGEST_PAUSE_US 2000

struct posted {
	struct posted *prev, *next;
	vs_mpi_handle request;
	char bytes[];
};

static struct vs_mpi_library mpi;
static int own, count = 1;
static bool is_running;
static struct posted *posted;

static void abort_all(void)
{
	if (!is_running)
		return;
	fflush(NULL);
	mpi.Abort(mpi.world, FAILURE);
}

const char *vs_begin_messages(int launched, struct vs_pool *pool)
{
	const char *problem = vs_load_mpi(&mpi, pool);
	int provided, found;

	if (problem)
		return problem;
	if (mpi.Init_thread(NULL, NULL, THREAD_FUNNELED, &provided))
		return vs_text(pool, "MPI_Init_thread of %s has failed", mpi.name);
	is_running = true;
	atexit(abort_all);
	mpi.Comm_rank(mpi.world, &own);
	mpi.Comm_size(mpi.world, &count);
	if (count >= launched)
		return NULL;
	found = count;
	vs_end_messages();
	return vs_text(pool, "%s finds %d of the %d processes, so it is not the launcher's MPI",
		       mpi.name, found, launched);
}

int vs_count_processes(void)
{
	return count;
}

int vs_own_process(void)
{
	return own;
}

static void pause_after(unsigned tries)
{
	if (tries >= SPINS)
		usleep(MIN(FIRST_PAUSE_US + (tries - SPINS) * (tries - SPINS) / 8,
			   LONGEST_PAUSE_US));
}

static bool is_done(vs_mpi_handle *request)
{
	struct vs_mpi_status status;
	int done = 0;

	mpi.Test(request, &done, &status);
	return done;
}

static void await(vs_mpi_handle *request)
{
	for (unsigned tries = 0; !is_done(request); tries += tries < USHRT_MAX)
		pause_after(tries);
}

static void free_sent(void)
{
	for (struct posted *oldest; (oldest = posted) && is_done(&oldest->request); free(oldest))
		DL_DELETE(posted, oldest);
}

void vs_end_messages(void)
{
	for (unsigned tries = 0; free_sent(), posted; tries += tries < USHRT_MAX)
		pause_after(tries);
	is_running = false;
	mpi.Finalize();
	own = 0;
	count = 1;
}

static void start_sending(int to, const void *bytes, size_t size, vs_mpi_handle *request)
{
	VS_ASSERT(is_running && size <= INT_MAX);
	mpi.Isend(bytes, (int)size, mpi.byte, to, TAG, mpi.world, request);
}

void vs_send_to(int to, const void *bytes, size_t size)
{
	vs_mpi_handle request = 0;

	start_sending(to, bytes, size, &request);
	await(&request);
}

void vs_send_copy_to(int to, const void *bytes, size_t size)
{
	struct posted *copy = malloc(sizeof(*copy) + size);

	if (!copy)
		vs_out_of_memory();
	start_sending(to, memcpy(copy->bytes, bytes, size), size, &copy->request);
	DL_APPEND(posted, copy);
	free_sent();
}

void *vs_receive_from(int from, size_t slack, size_t *size)
{
	struct vs_mpi_status status;
	vs_mpi_handle request = 0;
	int found = 0, length = 0;
	void *bytes;

	for (unsigned tries = 0; !mpi.Iprobe(from, TAG, mpi.world, &found, &status) && !found;
	     tries += tries < USHRT_MAX)
		pause_after(tries);
	mpi.Get_count(&status, mpi.byte, &length);
	bytes = malloc((size_t)length + slack + 1);
	if (!bytes)
		vs_out_of_memory();
	mpi.Irecv(bytes, length, mpi.byte, from, TAG, mpi.world, &request);
	await(&request);
	if (size)
		*size = (size_t)length;
	return bytes;
}
