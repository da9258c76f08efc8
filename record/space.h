/*
 * Bounds the traces that gather in a folder, so that they cannot use up a quota that jobs need. One
 * rank of a launch measures the folder, and leaves a mark if it is full. The others only look for
 * that.
 */
#ifndef VS_RECORD_SPACE_H
#define VS_RECORD_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#define VS_ANY_SPACE UINT64_MAX

/* For a user who has set none. Only a folder below $HOME has one. */
uint64_t vs_usual_space(const char *folder);

/* Marks it if its files take more than `space`. */
void vs_measure_folder(const char *folder, uint64_t space);
/* A mark holds until something is added to the folder or removed from it. */
bool vs_is_full(const char *folder, uint64_t space);

#endif
