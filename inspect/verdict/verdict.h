/* A verdict, for people and for programs. */
#ifndef VS_INSPECT_VERDICT_VERDICT_H
#define VS_INSPECT_VERDICT_VERDICT_H

#include "analyzers/core/verdict.h"

#include <jansson.h>

void vs_print_verdict(struct vs_verdict *verdict);
json_t *vs_verdict_json(struct vs_verdict *verdict);

#endif
