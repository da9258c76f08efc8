/*
 * Partitioned messages. One goes out whole once its last partition is ready, which is all that the
 * standard promises. Each end numbers those that it makes for a peer and tag, and equal numbers
 * match.
 */
#include "base/mixing.h"
#include "transport/mpi/library.h"

struct vs_channel {
	int peer, tag;
	bool sends;
	uint64_t count;
	struct vs_channel *next;
};

struct readiness {
	MPI_Count missing;
	bool is_ready[];
};

void vs_free_channels(struct vs_comm *comm)
{
	struct vs_channel *channel, *next;

	LL_FOREACH_SAFE(comm->channels, channel, next)
		free(channel);
}

static uint64_t next_context(struct vs_comm *comm, int peer, int tag, bool sends)
{
	struct vs_channel *channel = comm->channels;

	while (channel && (channel->peer != peer || channel->tag != tag || channel->sends != sends))
		channel = channel->next;
	if (!channel) {
		channel = VS_NEW(struct vs_channel);
		*channel = (struct vs_channel){ peer, tag, sends, 0, NULL };
		LL_PREPEND(comm->channels, channel);
	}
	return vs_mix(comm->context, ++channel->count) * VS_LANES + VS_LANE_PARTITIONS;
}

static int start(struct vs_request *send)
{
	struct readiness *readiness = send->detail;

	memset(readiness->is_ready, false, (size_t)send->partitions);
	readiness->missing = send->partitions;
	return readiness->missing ? MPI_SUCCESS : vs_start_send(send);
}

static void destroy(struct vs_request *send)
{
	free(send->detail);
}

static const struct vs_request_class sending = { .start = start, .destroy = destroy };

static int check_whole(struct vs_data whole, MPI_Count count)
{
	return vs_check_count("count", count) ?: vs_check_buffer(whole);
}

int vs_mpi_psend_init(struct vs_request *request, const void *buffer, int partitions,
		      MPI_Count count, struct vs_type *type, int dest, int tag,
		      struct vs_comm *comm, struct vs_info *info)
{
	struct vs_data whole = { (char *)buffer, partitions * count, type };
	int error = check_whole(whole, count)
			    ?: vs_mpi_send(request, VS_STANDARD, whole, dest, tag, comm);

	if (error)
		return error;
	request->class = &sending;
	request->detail = vs_new(1, sizeof(struct readiness) + (size_t)partitions);
	request->partitions = partitions;
	request->envelope.context = next_context(comm, dest, tag, true);
	return MPI_SUCCESS;
}

int vs_mpi_precv_init(struct vs_request *request, void *buffer, int partitions, MPI_Count count,
		      struct vs_type *type, int source, int tag, struct vs_comm *comm,
		      struct vs_info *info)
{
	struct vs_data whole = { buffer, partitions * count, type };
	int error = check_whole(whole, count) ?: vs_mpi_recv(request, whole, source, tag, comm);

	if (error)
		return error;
	request->partitions = partitions;
	request->envelope.context = next_context(comm, source, tag, false);
	return MPI_SUCCESS;
}

static int check_partition(const struct vs_request *request, bool sends, int partition)
{
	if (!request || !request->partitions || (request->class == &sending) != sends)
		return vs_fail(MPI_ERR_REQUEST, "the request is no partitioned %s",
			       sends ? "send" : "receive");
	if (partition >= 0 && partition < request->partitions)
		return MPI_SUCCESS;
	vs_blame(request->owner);
	return vs_fail(MPI_ERR_ARG, "partition %d is not from 0 to %ld", partition,
		       request->partitions - 1);
}

int vs_mpi_pready(int partition, MPI_Request handle)
{
	struct vs_request *send = vs_request_of(handle);
	int error = check_partition(send, true, partition);
	struct readiness *readiness;

	if (error)
		return error;
	readiness = send->detail;
	if (!send->is_active || readiness->is_ready[partition]) {
		vs_blame(send->owner);
		return vs_fail(MPI_ERR_REQUEST, "partition %d %s", partition,
			       send->is_active ? "is ready already"
					       : "is of a send that was not started");
	}
	readiness->is_ready[partition] = true;
	return --readiness->missing ? MPI_SUCCESS : vs_start_send(send);
}

int vs_mpi_pready_range(int low, int high, MPI_Request handle)
{
	int error = MPI_SUCCESS;

	for (long i = low; i <= high && !error; i++)
		error = vs_mpi_pready((int)i, handle);
	return error;
}

int vs_mpi_pready_list(int count, const int *partitions, MPI_Request handle)
{
	int error = count ? vs_check_given(partitions, "the array of partitions") : MPI_SUCCESS;

	for (int i = 0; i < count && !error; i++)
		error = vs_mpi_pready(partitions[i], handle);
	return error;
}

int vs_mpi_parrived(MPI_Request handle, int partition, int *flag)
{
	const struct vs_request *receive = vs_request_of(handle);
	int error = handle == MPI_REQUEST_NULL ? MPI_SUCCESS
					       : check_partition(receive, false, partition);

	vs_progress();
	*flag = !receive || !receive->is_active || receive->is_done;
	return error;
}
