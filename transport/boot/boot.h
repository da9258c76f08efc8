/* The process's place in its job: what the launcher tells it, and how it ends the job. */
#ifndef VS_TRANSPORT_BOOT_BOOT_H
#define VS_TRANSPORT_BOOT_BOOT_H

#include "base/linkage.h"
#include "base/mixing.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VS_MAX_CARD 128

/* The size of a port's name, with its end. */
#define VS_MAX_PORT 256

struct vs_program {
	const char *command;
	char *const *arguments; /* or NULL */
	int processes;
	const char *host, *hostfile, *wdir, *path; /* each may be NULL */
};

/* Its command, in its `path` if it has one. The caller frees it. */
char *vs_command_of(const struct vs_program *program);
/* What a launcher knows a service by, whose name may have any length, and spaces. */
static inline unsigned long vs_key_of_service(const char *service)
{
	return vs_mix_text(service, strlen(service));
}

/* Those of its functions that have no result end the job if they fail. */
struct vs_launcher {
	/* A card is up to VS_MAX_CARD bytes, which others can fetch after the next fence. */
	void (*publish)(const void *card, size_t size);
	void (*fetch)(int rank, void *card, size_t size);
	/* No other function but `abort` may be called until the fence has passed. */
	void (*enter_fence)(void);
	bool (*fence_passed)(int wait_ms);
	void (*finish)(void);
	void (*abort)(int status);
	/* Starts a job whose `parent_port` is `port`. Returns NULL, or why it could not. */
	const char *(*spawn)(const struct vs_program *programs, int count, const char *port);
	/* The launcher's table of services. */
	bool (*add_service)(const char *service, const char *port);
	bool (*remove_service)(const char *service);
	bool (*find_service)(const char *service, char port[VS_MAX_PORT]);
};

extern struct vs_boot {
	uint64_t job; /* tells it from the jobs that it may meet */
	int rank, size, appnum, universe;
	char parent_port[VS_MAX_PORT];	    /* "" unless it was spawned */
	const struct vs_launcher *launcher; /* NULL for a process that was started alone */
} vs_boot;

/* The MPI call that this thread is in, or NULL. */
extern VS_THREAD_LOCAL const char *vs_call_name;

void vs_boot_start(void);
void vs_boot_finish(void);

/* One line on stderr, with the rank and the call. */
__attribute__((format(printf, 1, 2))) void vs_complain(const char *format, ...);
__attribute__((noreturn)) void vs_end_job(int status);
#define VS_DIE(...) (vs_complain(__VA_ARGS__), vs_end_job(1))

/* Zeroed. Without memory the job ends. */
__attribute__((returns_nonnull, malloc)) void *vs_new(size_t count, size_t size);
#define VS_NEW(type) ((type *)vs_new(1, sizeof(type)))
/* As realloc(), with the same end. */
__attribute__((returns_nonnull)) void *vs_resize(void *old, size_t count, size_t size);

void vs_start_pmi(int fd);
void vs_start_pmix(void);

#endif
