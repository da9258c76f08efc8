/* The layers. Each defines `vs_NAME_layer`, whose `number` is VS_LAYER_NAME. */
#ifndef VS_REPLAY_LAYERS_LIST_H
#define VS_REPLAY_LAYERS_LIST_H

#include "replay/model/layer.h"

#define VS_LAYERS(X) X(mpi) X(verbs) X(cm) X(ucx) X(libfabric) X(mlx5) X(nccl)

#define VS_NUMBER(name) VS_LAYER_##name,
enum { VS_LAYERS(VS_NUMBER) };
#undef VS_NUMBER

#define VS_DECLARE(name) extern const struct vs_layer vs_##name##_layer;
VS_LAYERS(VS_DECLARE)
#undef VS_DECLARE

#endif
