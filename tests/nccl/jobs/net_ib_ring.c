/*
 * net-ib-ring LIBRARY OFFSET: passes messages round a ring through the IB transport of a real
 * libnccl, from host memory and with no GPU. OFFSET is that of the local symbol ncclNetIb. rounds.h
 * says what else it reads.
 */
#include "tests/nccl/jobs/rounds.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>

#define COUNT 4096
#define HANDLE_SIZE 128
#define HOST_MEMORY 1

#define MUST(call) must(call, #call)

/* The start of versions 11 and 12 of NCCL's table for a network. */
struct net {
	const char *name;
	int (*init)(void **context, uint64_t comm, int *traffic_class, void *log, void *profile);
	int (*devices)(int *count);
	void *properties;
	int (*listen)(void *context, int device, void *handle, void **listener);
	int (*connect)(void *context, int device, void *handle, void **sender, void **offload);
	int (*accept)(void *listener, void **receiver, void **offload);
	int (*add_memory)(void *end, void *data, size_t size, int type, void **region);
	void *add_dma_buffer;
	int (*drop_memory)(void *end, void *region);
	int (*send)(void *sender, void *data, size_t size, int tag, void *region, void *profile,
		    void **request);
	int (*receive)(void *receiver, int count, void **data, size_t *sizes, int *tags,
		       void **regions, void **profiles, void **request);
	void *flush;
	int (*test)(void *request, int *done, int *sizes);
	int (*close_sender)(void *sender);
	int (*close_receiver)(void *receiver);
	int (*close_listener)(void *listener);
};

static const struct net *net;
static const char *folder;
static int rank, ranks;
static void *listener, *sender, *receiver, *out_region, *in_region;
static long out[COUNT], in[COUNT];

static void must(int result, const char *call)
{
	if (!result)
		return;
	fprintf(stderr, "rank %d: %s failed with %d\n", rank, call, result);
	exit(1);
}

static void publish(const char *topic, const void *data, size_t size)
{
	char draft[4096], path[4096];
	FILE *file;

	snprintf(draft, sizeof(draft), "%s/draft%d", folder, rank);
	snprintf(path, sizeof(path), "%s/%s%d", folder, topic, rank);
	file = fopen(draft, "w");
	MUST(!file || fwrite(data, size, 1, file) != 1 || fclose(file) || rename(draft, path));
}

static void fetch(const char *topic, int from, void *data, size_t size)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s%d", folder, topic, from);
	while (!(file = fopen(path, "r")))
		usleep(1000);
	MUST(fread(data, size, 1, file) != 1 || fclose(file));
}

static void connect_ring(void)
{
	_Alignas(uint64_t) char own[HANDLE_SIZE] = "", next[HANDLE_SIZE];
	void *context, *offload = NULL;
	int devices;

	MUST(net->init(&context, 1, &(int){ -1 }, NULL, NULL));
	MUST(net->devices(&devices) || devices < 1);
	MUST(net->listen(context, 0, own, &listener));
	publish("handle", own, sizeof(own));
	fetch("handle", (rank + 1) % ranks, next, sizeof(next));
	while (!sender || !receiver) {
		if (!sender)
			MUST(net->connect(context, 0, next, &sender, &offload));
		if (!receiver)
			MUST(net->accept(listener, &receiver, &offload));
		usleep(100);
	}
	MUST(net->add_memory(sender, out, sizeof(out), HOST_MEMORY, &out_region));
	MUST(net->add_memory(receiver, in, sizeof(in), HOST_MEMORY, &in_region));
}

/* It tries each in turn, as NCCL's proxy thread does, but leaves the core to others. */
static void exchange(void)
{
	void *sending = NULL, *receiving = NULL;
	int sent = 0, received = 0, size;

	while (!sent || !received) {
		if (!receiving)
			MUST(net->receive(receiver, 1, &(void *){ in }, &(size_t){ sizeof(in) },
					  &(int){ 0 }, &in_region, &(void *){ NULL }, &receiving));
		if (!sending)
			MUST(net->send(sender, out, sizeof(out), 0, out_region, NULL, &sending));
		if (sending && !sent)
			MUST(net->test(sending, &sent, &size));
		if (receiving && !received)
			MUST(net->test(receiving, &received, &size));
		usleep(2000);
	}
}

static void close_ring(void)
{
	char done = 1;

	publish("done", &done, 1);
	for (int other = 0; other < ranks; other++)
		fetch("done", other, &done, 1);
	MUST(net->drop_memory(sender, out_region) || net->drop_memory(receiver, in_region));
	MUST(net->close_sender(sender) || net->close_receiver(receiver));
	MUST(net->close_listener(listener));
}

int main(int argc, char **argv)
{
	void *library = argc > 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	struct link_map *map;
	long total = 0;

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
		return 2;
	net = (const struct net *)(map->l_addr + strtoull(argv[2], NULL, 16));
	folder = meeting_folder();
	rank = own_rank();
	ranks = rank_count();
	connect_ring();
	for (int round = 0; has_round(round); round++) {
		for (int i = 0; i < COUNT; i++)
			out[i] = rank + round + i;
		exchange();
		for (int i = 0; i < COUNT; i++)
			total += in[i] - i;
	}
	close_ring();
	if (!rank)
		printf("%s total %ld\n", net->name, total);
	return 0;
}
