/*
 * Connections between jobs. A port's name is its owner's contact and a number. A client sends a
 * synchronous message with that number as its tag, and the two roots then lead a bridge.
 */
#include "base/clock.h"
#include "transport/boot/hex.h"
#include "transport/mpi/library.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define PREFIX "verbscope:"
#define USUAL_SECONDS 180

struct address {
	struct vs_contact owner;
	int64_t number;
};

static struct port {
	char name[VS_MAX_PORT];
	int number;
	struct port *next;
} * ports;

_Static_assert(sizeof(PREFIX) + 2 * sizeof(struct address) <= VS_MAX_PORT &&
		       VS_MAX_PORT <= MPI_MAX_PORT_NAME,
	       "a port's name must fit");

int vs_mpi_open_port(struct vs_info *info, char *name)
{
	static int opened;
	struct address address = { vs_net_contact(vs_boot.rank, true), ++opened & VS_TAG_UB };
	struct port *port = VS_NEW(struct port);

	vs_to_hex(stpcpy(port->name, PREFIX), &address, sizeof(address));
	port->number = (int)address.number;
	LL_PREPEND(ports, port);
	return vs_give_text(name, MPI_MAX_PORT_NAME, port->name, NULL);
}

static int find_port(const char *name, struct port **port)
{
	for (*port = ports; name && *port; *port = (*port)->next)
		if (!strcmp((*port)->name, name))
			return MPI_SUCCESS;
	return vs_fail(MPI_ERR_PORT, "this process has no open port '%s'", name ?: "");
}

int vs_mpi_close_port(const char *name)
{
	struct port *port;
	int error = find_port(name, &port);

	if (!error) {
		LL_DELETE(ports, port);
		free(port);
	}
	return error;
}

/* A name may have been through a file or a terminal. */
static int read_name(const char *name, struct address *address)
{
	const char *text = name ? name + strspn(name, " \t") : "";

	if (!strncmp(text, PREFIX, strlen(PREFIX)) &&
	    vs_from_hex(address, sizeof(*address), text + strlen(PREFIX)) &&
	    address->owner.rank >= 0 &&
	    (address->owner.job != vs_boot.job || address->owner.rank < vs_boot.size))
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_PORT, "'%s' is no port of this library", text);
}

int vs_accept(int error, const char *name, int root, struct vs_comm *comm, MPI_Comm *handle)
{
	struct vs_bridge bridge = { comm, root, error, .context = VS_CONTEXT_OF_PORTS };
	struct port *port = NULL;
	MPI_Status status;

	if (comm->rank == root)
		bridge.error = error ?: find_port(name, &port);
	if (port && !bridge.error) {
		bridge.tag = port->number;
		vs_finish(vs_receive_own(vs_bytes(NULL, 0), MPI_ANY_SOURCE, bridge.context,
					 bridge.tag),
			  &status);
		bridge.peer = status.MPI_SOURCE;
	}
	return vs_cross(&bridge, handle);
}

static int call(const struct vs_bridge *bridge, double seconds)
{
	struct vs_request *send = vs_send_own(vs_bytes(NULL, 0), bridge->peer, bridge->context,
					      bridge->tag, VS_SYNCHRONOUS);
	uint64_t began = vs_coarse_now();
	MPI_Status status;
	int has_failed;

	VS_POLL_UNTIL(send->is_done || !((double)(vs_coarse_now() - began) < seconds * VS_SECOND));
	send->class->cancel(send);
	vs_finish(send, &status);
	vs_mpi_test_cancelled(&status, &has_failed);
	return has_failed ? vs_fail(MPI_ERR_PORT, "nobody accepted within %g s", seconds)
			  : MPI_SUCCESS;
}

int vs_connect(const char *name, double seconds, int root, struct vs_comm *comm, MPI_Comm *handle)
{
	struct vs_bridge bridge = { comm, root, .context = VS_CONTEXT_OF_PORTS };
	struct address address = { 0 };

	if (comm->rank == root)
		bridge.error = read_name(name, &address);
	if (comm->rank == root && !bridge.error) {
		bridge.peer = vs_net_meet(&address.owner);
		bridge.tag = (int)address.number;
		bridge.error = call(&bridge, seconds);
	}
	return vs_cross(&bridge, handle);
}

int vs_mpi_comm_accept(const char *name, struct vs_info *info, int root, struct vs_comm *comm,
		       MPI_Comm *handle)
{
	return vs_check_inter(comm, false) ?: vs_accept(MPI_SUCCESS, name, root, comm, handle);
}

int vs_mpi_comm_connect(const char *name, struct vs_info *info, int root, struct vs_comm *comm,
			MPI_Comm *handle)
{
	const char *timeout = comm->rank == root ? vs_hint(info, "timeout") : NULL;

	return vs_check_inter(comm, false)
		       ?: vs_connect(name, timeout ? strtod(timeout, NULL) : USUAL_SECONDS, root,
				     comm, handle);
}

/* The other end may need our messages before it joins. */
static bool trade_names(int socket, const char *own, char *theirs)
{
	if (TEMP_FAILURE_RETRY(send(socket, own, VS_MAX_PORT, MSG_NOSIGNAL)) != VS_MAX_PORT)
		return false;
	VS_POLL_UNTIL(poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, 0) > 0);
	errno = ECONNRESET;
	return TEMP_FAILURE_RETRY(recv(socket, theirs, VS_MAX_PORT, MSG_WAITALL)) == VS_MAX_PORT;
}

int vs_mpi_comm_join(int socket, MPI_Comm *handle)
{
	char own[MPI_MAX_PORT_NAME] = "", theirs[VS_MAX_PORT + 1] = "";
	struct vs_comm *self = vs_comm_of(MPI_COMM_SELF);
	int error;

	vs_mpi_open_port(NULL, own);
	if (!trade_names(socket, own, theirs))
		error = vs_fail(MPI_ERR_OTHER, "cannot talk through descriptor %d: %m", socket);
	else if (strcmp(own, theirs) < 0)
		error = vs_accept(MPI_SUCCESS, own, 0, self, handle);
	else
		error = vs_connect(theirs, USUAL_SECONDS, 0, self, handle);
	vs_mpi_close_port(own);
	return error;
}

/* Returns whether that is done. */
static bool disconnect_all(const struct vs_group *group)
{
	bool is_over = true;

	for (int i = 0; i < group->size; i++)
		is_over &= vs_net_disconnect(group->ranks[i]);
	return is_over;
}

int vs_mpi_comm_disconnect(MPI_Comm *handle)
{
	struct vs_comm *comm = vs_comm_of(*handle);
	int error;

	if (!comm || !comm->object.destroy)
		return vs_mpi_comm_free(handle);
	error = vs_delete_attributes(&comm->object);
	vs_drop_buffer(comm);
	VS_WAIT_UNTIL(!comm->object.requests);
	vs_meet(comm, VS_ENDING);
	VS_POLL_UNTIL(disconnect_all((comm->both ?: comm)->group));
	vs_blame(error ? comm : NULL);
	return error ?: vs_mpi_comm_free(handle);
}

static int check_launcher(int class)
{
	return vs_boot.launcher
		       ? MPI_SUCCESS
		       : vs_fail(class,
				 "services are kept by a launcher, and this process has none");
}

int vs_mpi_publish_name(const char *service, struct vs_info *info, const char *port)
{
	int error = check_launcher(MPI_ERR_SERVICE);

	if (!error && (!*port || strlen(port) >= VS_MAX_PORT || strpbrk(port, " \n")))
		return vs_fail(MPI_ERR_PORT, "'%s' is no port", port);
	if (!error && !vs_boot.launcher->add_service(service, port))
		return vs_fail(MPI_ERR_SERVICE, "the launcher refuses to publish '%s'", service);
	return error;
}

int vs_mpi_unpublish_name(const char *service, struct vs_info *info, const char *port)
{
	int error = check_launcher(MPI_ERR_SERVICE);

	if (!error && !vs_boot.launcher->remove_service(service))
		return vs_fail(MPI_ERR_SERVICE, "'%s' is not published", service);
	return error;
}

int vs_mpi_lookup_name(const char *service, struct vs_info *info, char *port)
{
	int error = check_launcher(MPI_ERR_NAME);

	if (!error && !vs_boot.launcher->find_service(service, port))
		return vs_fail(MPI_ERR_NAME, "'%s' is not published", service);
	return error;
}
