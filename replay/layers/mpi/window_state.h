/* What a rank has open on its windows: locks, epochs of post and start, and pending accesses. */
#ifndef VS_REPLAY_LAYERS_MPI_WINDOW_STATE_H
#define VS_REPLAY_LAYERS_MPI_WINDOW_STATE_H

#include "replay/model/layer.h"

void vs_list_windows(struct vs_open_items *items, const struct vs_process *process);

#endif
