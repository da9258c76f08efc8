/* The process's place in its job: what the launcher tells it, and how it ends the job. */
#ifndef VS_TRANSPORT_BOOT_BOOT_H
#define VS_TRANSPORT_BOOT_BOOT_H

#include "base/linkage.h"

#include <stdbool.h>
#include <stddef.h>

#define VS_MAX_CARD 128

/* Its functions end the job if they fail. */
struct vs_launcher {
	/* A card is up to VS_MAX_CARD bytes, which others can fetch after the next fence. */
	void (*publish)(const void *card, size_t size);
	void (*fetch)(int rank, void *card, size_t size);
	/* No other function but `abort` may be called until the fence has passed. */
	void (*enter_fence)(void);
	bool (*fence_passed)(int wait_ms);
	void (*finish)(void);
	void (*abort)(int status);
};

extern struct vs_boot {
	int rank, size, appnum;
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
