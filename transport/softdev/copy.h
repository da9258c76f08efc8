/*
 * Access to registered memory, under the adapter's lock. An adapter pins pages, so a program that
 * unmaps a region does not crash when the region is used. Here such pages read as zeros and swallow
 * writes.
 */
#ifndef VS_SOFTDEV_COPY_H
#define VS_SOFTDEV_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Handles SIGSEGV and SIGBUS from now on, passing on those that are not ours. */
void vs_guard_copies(void);

void vs_load(void *to, const void *region, size_t size);
/* At once, and before all that is read later. */
uint32_t vs_load_word(const uint32_t *word);
/* The last eight bytes land last and at once, because programs poll on them. */
void vs_store(void *region, const void *from, size_t size);
/* Adds `operand`, or with `swap` stores that if the word equals `operand`. Returns the old word. */
uint64_t vs_update(uint64_t *word, uint64_t operand, const uint64_t *swap);
/*
 * The same on 4 or 8 bytes. `operands` are what is added or compared, what is stored, and a mask
 * for each. The mask of an addition marks the bits that give no carry.
 */
uint64_t vs_update_masked(void *word, size_t size, bool swaps, const uint64_t operands[4]);

#endif
