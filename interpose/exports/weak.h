/* The loader relocates the program's libraries before the preload, so they have seen every hook. */
#ifndef VS_INTERPOSE_EXPORTS_WEAK_H
#define VS_INTERPOSE_EXPORTS_WEAK_H

#include "interpose/exports/tables.h"

/* Sets to NULL each weak reference that is bound to a name which `own` now hides. */
void vs_clear_weak_references(const struct vs_tables *own);

#endif
