/* A communicator's life, and the calls that only ask about one. */
#include "transport/mpi/library.h"

/* Contexts never run out, but a leak should fail where it happens and not when memory does. */
#define MAX_COMMS 65536

static void destroy(void *object)
{
	struct vs_comm *comm = object;
	void *parts[] = { comm->group, comm->peers, comm->home, comm->both, comm->topology };

	for (size_t i = 0; i < VS_COUNT(parts); i++)
		vs_release(parts[i]);
	vs_free_channels(comm);
	free(comm);
}

void vs_set_context(struct vs_comm *comm, uint64_t context)
{
	comm->context = context;
	if (comm->home) {
		comm->home->context = context + VS_LANE_HOME;
		comm->both->context = context + VS_LANE_BOTH;
	}
}

struct vs_comm *vs_new_comm(struct vs_group *group, struct vs_group *remote, uint64_t context)
{
	struct vs_comm *comm = VS_NEW(struct vs_comm);

	comm->object = (struct vs_object){ .references = 1, .destroy = destroy };
	comm->group = vs_hold(group);
	comm->peers = vs_hold(remote ?: group);
	comm->rank = group->rank;
	comm->object.handler = vs_handler_of(MPI_ERRORS_ARE_FATAL);
	if (remote) {
		struct vs_group *both = vs_net_precedes(group->ranks[0], remote->ranks[0])
						? vs_join_groups(group, remote)
						: vs_join_groups(remote, group);

		comm->home = vs_new_comm(group, NULL, 0);
		comm->both = vs_new_comm(both, NULL, 0);
		vs_release(both);
	}
	vs_set_context(comm, context);
	return comm;
}

int vs_hand_out(struct vs_comm *comm, struct vs_handler *handler, MPI_Comm *handle)
{
	if (vs_census(VS_COMM) >= MAX_COMMS) {
		vs_release(comm);
		*handle = MPI_COMM_NULL;
		return vs_fail(MPI_ERR_OTHER, "too many communicators: %d have not been freed",
			       MAX_COMMS);
	}
	*handle = vs_publish(&comm->object, VS_COMM);
	return vs_mpi_set_errhandler(&comm->object, handler);
}

static void predefine(MPI_Comm handle, const char *name, int first, int size, uint64_t context)
{
	struct vs_group *group = vs_new_group(size);
	struct vs_comm *comm;

	for (int i = 0; i < size; i++)
		vs_add_member(group, first + i);
	comm = vs_new_comm(group, NULL, context);
	vs_predefine(&comm->object, VS_COMM, handle);
	vs_mpi_comm_set_name(comm, name);
}

void vs_predefine_comms(void)
{
	vs_predefine(&vs_new_group(0)->object, VS_GROUP, MPI_GROUP_EMPTY);
	predefine(MPI_COMM_WORLD, "MPI_COMM_WORLD", 0, vs_boot.size, 0);
	predefine(MPI_COMM_SELF, "MPI_COMM_SELF", vs_boot.rank, 1, VS_LANES);
}

int vs_mpi_comm_free(MPI_Comm *handle)
{
	struct vs_comm *comm = vs_comm_of(*handle);
	int error = comm && comm->object.destroy ? vs_delete_attributes(&comm->object) : 0;

	if (!error) {
		vs_drop_buffer(comm);
		vs_forget_if_parent(*handle);
	}
	error = error ?: vs_free_handle(handle, VS_COMM, MPI_ERR_COMM, MPI_COMM_NULL);
	if (error)
		vs_blame(comm);
	return error;
}

int vs_check_inter(const struct vs_comm *comm, bool must_be)
{
	if (!comm->home != must_be)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_COMM, "it needs an %scommunicator", must_be ? "inter" : "intra");
}

int vs_mpi_comm_size(struct vs_comm *comm, int *size)
{
	return vs_mpi_group_size(comm->group, size);
}

int vs_mpi_comm_rank(struct vs_comm *comm, int *rank)
{
	return vs_mpi_group_rank(comm->group, rank);
}

int vs_mpi_comm_group(struct vs_comm *comm, MPI_Group *handle)
{
	*handle = vs_group_handle(comm->group);
	return MPI_SUCCESS;
}

int vs_mpi_comm_test_inter(struct vs_comm *comm, int *flag)
{
	*flag = comm->home != NULL;
	return MPI_SUCCESS;
}

int vs_mpi_comm_remote_size(struct vs_comm *comm, int *size)
{
	return vs_check_inter(comm, true) ?: vs_mpi_group_size(comm->peers, size);
}

int vs_mpi_comm_remote_group(struct vs_comm *comm, MPI_Group *handle)
{
	if (comm->home)
		*handle = vs_group_handle(comm->peers);
	return vs_check_inter(comm, true);
}

int vs_mpi_comm_compare(struct vs_comm *first, struct vs_comm *second, int *result)
{
	int own, remote;

	vs_mpi_group_compare(first->group, second->group, &own);
	vs_mpi_group_compare(first->peers, second->peers, &remote);
	*result = first == second ? MPI_IDENT : MAX(MAX(own, remote), MPI_CONGRUENT);
	return MPI_SUCCESS;
}

int vs_mpi_comm_set_name(struct vs_comm *comm, const char *name)
{
	return vs_give_text(comm->name, sizeof(comm->name), name, NULL);
}

int vs_mpi_comm_get_name(struct vs_comm *comm, char *name, int *length)
{
	return vs_give_text(name, MPI_MAX_OBJECT_NAME, comm->name, length);
}

/* The only hints in use are these promises, to which the program is held. */
#define NO_ANY_SOURCE "mpi_assert_no_any_source"
#define NO_ANY_TAG "mpi_assert_no_any_tag"

int vs_mpi_comm_set_info(struct vs_comm *comm, struct vs_info *info)
{
	if (vs_hint(info, NO_ANY_SOURCE))
		comm->has_no_any_source = vs_is_hinted(info, NO_ANY_SOURCE);
	if (vs_hint(info, NO_ANY_TAG))
		comm->has_no_any_tag = vs_is_hinted(info, NO_ANY_TAG);
	return MPI_SUCCESS;
}

int vs_mpi_comm_get_info(struct vs_comm *comm, MPI_Info *handle)
{
	return vs_give_hints(
		NULL,
		(const char *[]){ NO_ANY_SOURCE, comm->has_no_any_source ? "true" : "false",
				  NO_ANY_TAG, comm->has_no_any_tag ? "true" : "false", NULL },
		handle);
}
