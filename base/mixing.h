/* A hash that is wide enough to stand for what was hashed. It allocates nothing. */
#ifndef VS_BASE_MIXING_H
#define VS_BASE_MIXING_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t vs_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ULL;
	return hash ^ (hash >> 32);
}

static inline uint64_t vs_mix_text(const char *text, size_t length)
{
	uint64_t hash = 1;

	for (size_t i = 0; i < length; i++)
		hash = vs_mix(hash, (unsigned char)text[i]);
	return hash;
}

#endif
