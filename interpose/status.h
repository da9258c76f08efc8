/* This process's status page, and those of the ranks that it signals or reaps. */
#ifndef VS_INTERPOSE_STATUS_H
#define VS_INTERPOSE_STATUS_H

#include "base/environment.h"
#include "interpose/process.h"

#include <sys/types.h>

/* Never NULL: a process without a page writes to a private one. */
extern struct vs_page *vs_page;

/* From the environment at start-up, or vs_find_recorder(). The folder is NULL if nobody records. */
const char *vs_pages_folder(void);
const char *vs_run_identity(void);

/* There is one, or VS_ENV_AUTO says to ask for one. */
bool vs_expects_recorder(void);
/* Asks for it if need be, once. Returns whether there is one. */
bool vs_find_recorder(void);
/* Even if that is "off": the preload is then a site's, and not there for a user's LTTng. */
bool vs_has_auto_setting(void);

/* Makes this process's page, or takes up the one that it had before an exec. */
void vs_page_claim(const struct vs_launch *launch);
/* In the child of a fork. */
void vs_page_disown(void);

/* The page of a process, or of a process group's leader, or NULL. Async-signal-safe. */
struct vs_page *vs_page_get(const char *prefix, pid_t id);
void vs_page_put(struct vs_page *page);

static inline void vs_note_progress(void)
{
	vs_self.status->progress++;
}

static inline void vs_note_poll(uint64_t coarse_now)
{
	vs_self.status->polled_ns = coarse_now;
}

static inline void vs_note_waiting(int change)
{
	vs_self.status->waiting += change;
}

#endif
