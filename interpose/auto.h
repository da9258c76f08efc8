/* A rank that no `record` started asks for a recorder itself, where a site records every job. */
#ifndef VS_INTERPOSE_AUTO_H
#define VS_INTERPOSE_AUTO_H

#include "base/environment.h"

/*
 * Runs `verbscope record --auto`, and waits a bounded time for its answer. False if the rank is to
 * run unrecorded.
 */
bool vs_ask_for_recorder(const struct vs_launch *launch, struct vs_auto_answer *answer);

#endif
