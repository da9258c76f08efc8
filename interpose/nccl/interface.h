/*
 * The little that we need of NCCL's interfaces, so that its headers are no build dependency. The
 * optional tests have a real library call through it.
 */
#ifndef VS_INTERPOSE_NCCL_INTERFACE_H
#define VS_INTERPOSE_NCCL_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VS_NCCL_NO_COLOR (-1)

struct vs_nccl_unique_id {
	char bytes[128];
};

/* The types of the profiler's events, and the bits of the mask that asks for them. */
enum vs_nccl_profiled {
	VS_PROFILE_GROUP = 1 << 0,
	VS_PROFILE_COLLECTIVE = 1 << 1,
	VS_PROFILE_MESSAGE = 1 << 2,
	VS_PROFILE_PROXY = 1 << 3,
	VS_PROFILE_KERNEL = 1 << 6,
	/* From version 5 on. These come inside the program's call; the others, at its launch. */
	VS_PROFILE_GROUP_CALL = 1 << 8,
	VS_PROFILE_COLLECTIVE_CALL = 1 << 9,
	VS_PROFILE_MESSAGE_CALL = 1 << 10,
};

/* As far as versions 4 to 7 agree. Later members differ, so it is never copied. */
struct vs_nccl_description {
	union {
		uint8_t type_v4; /* the bytes after it are not set */
		uint64_t type;
	};
	void *parent;
	int rank;
	union {
		struct {
			const char *function;
			size_t count;
			const char *datatype;
			int root;
			void *stream;
			bool in_graph;
		} collective_call;
		struct {
			const char *function;
			size_t count;
			const char *datatype;
			void *stream;
			bool in_graph;
		} message_call;
		struct {
			uint64_t number; /* among those of the same function */
			const char *function;
			const void *from, *to;
			size_t count;
			int root;
			const char *datatype;
		} collective;
		struct {
			const char *function;
			const void *buffer;
			const char *datatype;
			size_t count;
			int peer;
		} message;
		struct {
			int pid;
			uint8_t channel;
			int peer, steps, chunk_size, is_send;
		} proxy;
		struct {
			uint8_t channel;
		} kernel;
	};
};

/* What NCCL looks up as ncclProfiler_vN. */
struct vs_nccl_profiler {
	const char *name;
	union {
		int (*init_v4)(void **context, int *mask, const char *name, uint64_t hash,
			       int hosts, int size, int rank, void *logger);
		int (*init)(void **context, uint64_t hash, int *mask, const char *name, int hosts,
			    int size, int rank, void *logger);
	};
	int (*start)(void *context, void **handle, const struct vs_nccl_description *event);
	int (*stop)(void *handle);
	int (*change)(void *handle, int state, void *details);
	int (*finalize)(void *context);
};

#endif
