/* A share that another process decodes; see share.h. That process runs vs_serve_shares(). */
#ifndef VS_REPLAY_CTF_REMOTE_H
#define VS_REPLAY_CTF_REMOTE_H

#include "replay/ctf/share.h"

struct vs_remote;

struct vs_remote *vs_remote_new(int process);
/* It does not wait for the process to check them. */
void vs_remote_open(struct vs_remote *remote, const struct vs_catalog *catalog,
		    const struct vs_input_folders *inputs, size_t count);
void vs_remote_close(struct vs_remote *remote);

void vs_remote_start(struct vs_remote *remote, struct vs_pass pass);
struct vs_batch *vs_remote_take(struct vs_remote *remote, size_t input);

/* Once no more traces are to be read, lets all other processes return. */
void vs_dismiss_remotes(void);

#endif
