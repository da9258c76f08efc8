#include "replay/layers/list.h"

#define ADDRESS_OF(name) &vs_##name##_layer,
const struct vs_layer *const vs_layers[] = { VS_LAYERS(ADDRESS_OF) NULL };
