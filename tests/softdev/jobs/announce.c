/* A preload for a server: makes the file $LISTENING as soon as a client could connect. */
#include <dlfcn.h>
#include <fcntl.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <unistd.h>

static int announce(int result)
{
	const char *path = getenv("LISTENING");

	if (!result && path)
		close(creat(path, 0644));
	return result;
}

int listen(int fd, int backlog)
{
	return announce(((__typeof__(listen) *)dlsym(RTLD_NEXT, "listen"))(fd, backlog));
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	return announce(((__typeof__(rdma_listen) *)dlsym(RTLD_NEXT, "rdma_listen"))(id, backlog));
}
