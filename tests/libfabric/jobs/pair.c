#include "tests/libfabric/jobs/pair.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME = 256 };

struct shape shape;
int rank;
struct fi_info *info;
struct fid_fabric *fabric;
struct fid_domain *domain;
struct fid_ep *tx, *rx;
struct fid_cq *tx_cq, *rx_cq;
struct fid_cntr *tx_counter, *rx_counter;
fi_addr_t peer;
char out[LARGE], in[LARGE];

static const char *provider;
static struct fid_ep *scalable;
static struct fid_pep *listener;
static struct fid_av *av;
static struct fid_eq *eq;
static bool is_enabled;

void check(bool holds, const char *what, int line)
{
	if (holds)
		return;
	fprintf(stderr, "rank %d, line %d: %s\n", rank, line, what);
	exit(1);
}

static void path_of(char path[PATH_MAX], const char *name, int owner)
{
	snprintf(path, PATH_MAX, "%s/%s.%d", getenv("CASE_DIR"), name, owner);
}

void publish(const char *name, const void *bytes, size_t length)
{
	char draft[PATH_MAX], path[PATH_MAX];
	FILE *file;

	path_of(draft, "draft", rank);
	path_of(path, name, rank);
	file = fopen(draft, "we");
	CHECK(file && fwrite(bytes, 1, length, file) == length && !fclose(file));
	CHECK(!rename(draft, path));
}

const void *fetch(const char *name)
{
	static _Alignas(8) char bytes[NAME];
	char path[PATH_MAX];
	FILE *file;

	path_of(path, name, 1 - rank);
	while (!(file = fopen(path, "re"))) {
		if (is_enabled)
			drive();
		usleep(200);
	}
	CHECK(fread(bytes, 1, sizeof(bytes), file) > 0 && !fclose(file));
	return bytes;
}

void meet(const char *name)
{
	publish(name, "", 1);
	fetch(name);
}

static struct fi_info *find_provider(void)
{
	struct fi_info *hints = fi_allocinfo(), *found;
	/* verbs is for the software device, and takes no loopback address. */
	bool is_local = !strcmp(provider, "shm") || !strcmp(provider, "verbs");

	hints->caps = FI_MSG | (shape.is_connected ? 0 : FI_TAGGED) | shape.caps;
	hints->ep_attr->type = shape.is_connected ? FI_EP_MSG : FI_EP_RDM;
	hints->fabric_attr->prov_name = strdup(provider);
	hints->domain_attr->av_type = FI_AV_TABLE;
	hints->domain_attr->threading = FI_THREAD_SAFE;
	hints->domain_attr->data_progress =
		shape.is_automatic ? FI_PROGRESS_AUTO : FI_PROGRESS_MANUAL;
	hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	if (shape.is_scalable)
		hints->ep_attr->tx_ctx_cnt = hints->ep_attr->rx_ctx_cnt = 2;
	CHECK(!fi_getinfo(FI_VERSION(1, 11), is_local ? NULL : "127.0.0.1", NULL,
			  is_local ? 0 : FI_SOURCE, hints, &found));
	fi_freeinfo(hints);
	return found;
}

static void open_queues(void)
{
	struct fi_cq_attr attr = { .format = shape.format ?: FI_CQ_FORMAT_TAGGED,
				   .wait_obj = shape.sleeps ? FI_WAIT_UNSPEC : FI_WAIT_NONE };
	struct fi_cntr_attr counting = { .wait_obj = FI_WAIT_UNSPEC };

	CHECK(!fi_cq_open(domain, &attr, &tx_cq, NULL) && !fi_cq_open(domain, &attr, &rx_cq, NULL));
	if (!shape.counts)
		return;
	CHECK(!fi_cntr_open(domain, &counting, &tx_counter, NULL));
	CHECK(!fi_cntr_open(domain, &counting, &rx_counter, NULL));
}

static void bind_and_enable(void)
{
	uint64_t selective = shape.counts ? FI_SELECTIVE_COMPLETION : 0;

	CHECK(!fi_ep_bind(tx, &tx_cq->fid, FI_TRANSMIT | selective));
	CHECK(!fi_ep_bind(rx, &rx_cq->fid, FI_RECV | selective));
	if (shape.counts) {
		CHECK(!fi_ep_bind(tx, &tx_counter->fid, FI_SEND | FI_READ | FI_WRITE));
		CHECK(!fi_ep_bind(rx, &rx_counter->fid, FI_RECV));
	}
	if (shape.caps & FI_MULTI_RECV)
		CHECK(!fi_setopt(&rx->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV,
				 &(size_t){ PIECE }, sizeof(size_t)));
	CHECK(!fi_enable(tx) && (rx == tx || !fi_enable(rx)));
}

static void publish_name(struct fid *fid)
{
	char name[NAME] = "";

	CHECK(!fi_getname(fid, name, &(size_t){ sizeof(name) }));
	publish("name", name, sizeof(name));
}

/* Of a scalable endpoint, the second contexts are used. */
static void open_unconnected(void)
{
	struct fi_av_attr attr = { .type = FI_AV_TABLE, .rx_ctx_bits = 2 * shape.is_scalable };

	CHECK(!fi_av_open(domain, &attr, &av, NULL));
	if (shape.is_scalable) {
		CHECK(!fi_scalable_ep(domain, info, &scalable, NULL));
		CHECK(!fi_scalable_ep_bind(scalable, &av->fid, 0));
		CHECK(!fi_tx_context(scalable, 1, NULL, &tx, NULL));
		CHECK(!fi_rx_context(scalable, 1, NULL, &rx, NULL));
	} else {
		CHECK(!fi_endpoint(domain, info, &tx, NULL) && !fi_ep_bind(tx, &av->fid, 0));
		rx = tx;
	}
	bind_and_enable();
	CHECK(!scalable || !fi_enable(scalable));
	publish_name(&(scalable ?: rx)->fid);
	/* Rank 1 counts on the table's numbering. */
	CHECK(fi_av_insert(av, fetch("name"), 1, rank ? NULL : &peer, 0, NULL) == 1);
	if (shape.is_scalable)
		peer = fi_rx_addr(peer, 1, attr.rx_ctx_bits);
}

static struct fi_info *await_event(uint32_t wanted)
{
	struct fi_eq_cm_entry entry;
	uint32_t event;

	CHECK(fi_eq_sread(eq, &event, &entry, sizeof(entry), -1, 0) > 0 && event == wanted);
	return entry.info;
}

/* Rank 0 listens. */
static void open_connected(void)
{
	struct fi_info *request = NULL;

	CHECK(!fi_eq_open(fabric, &(struct fi_eq_attr){ .wait_obj = FI_WAIT_UNSPEC }, &eq, NULL));
	if (!rank) {
		CHECK(!fi_passive_ep(fabric, info, &listener, NULL));
		CHECK(!fi_pep_bind(listener, &eq->fid, 0) && !fi_listen(listener));
		publish_name(&listener->fid);
		request = await_event(FI_CONNREQ);
	}
	CHECK(!fi_endpoint(domain, request ?: info, &tx, NULL) && !fi_ep_bind(tx, &eq->fid, 0));
	rx = tx;
	bind_and_enable();
	CHECK(!(rank ? fi_connect(tx, fetch("name"), NULL, 0) : fi_accept(tx, NULL, 0)));
	await_event(FI_CONNECTED);
	fi_freeinfo(request);
}

void open_pair(void)
{
	info = find_provider();
	CHECK(!fi_fabric(info->fabric_attr, &fabric, NULL));
	CHECK(!fi_domain(fabric, info, &domain, NULL));
	open_queues();
	(shape.is_connected ? open_connected : open_unconnected)();
	is_enabled = true;
	meet("open");
}

#define CLOSE(object) CHECK(!(object) || !fi_close(&(object)->fid))

void close_pair(void)
{
	meet("end");
	if (rx != tx)
		CLOSE(rx);
	CLOSE(tx);
	CLOSE(scalable);
	CLOSE(listener);
	CLOSE(tx_counter);
	CLOSE(rx_counter);
	CLOSE(tx_cq);
	CLOSE(rx_cq);
	CLOSE(av);
	CLOSE(domain);
	CLOSE(eq);
	CLOSE(fabric);
	fi_freeinfo(info);
}

void drive(void)
{
	fi_cq_read(tx_cq, NULL, 0);
	if (rx != tx)
		fi_cq_read(rx_cq, NULL, 0);
	sched_yield();
}

struct fi_cq_err_entry next_entry(struct fid_cq *cq)
{
	struct fi_cq_err_entry entry = { 0 };
	ssize_t result;

	while ((result = shape.sleeps ? fi_cq_sread(cq, &entry, 1, NULL, -1)
				      : fi_cq_read(cq, &entry, 1)) == -FI_EAGAIN)
		sched_yield();
	CHECK(result == 1 || (result == -FI_EAVAIL && fi_cq_readerr(cq, &entry, 0) == 1));
	return entry;
}

void complete(struct fid_cq *cq, int count)
{
	while (count--)
		CHECK(!next_entry(cq).err);
}

void exchange(uint64_t tag, size_t bytes)
{
	if (shape.is_connected) {
		POST(fi_recv(rx, in, bytes, NULL, peer, in));
		POST(fi_send(tx, out, bytes, NULL, peer, out));
	} else {
		POST(fi_trecv(rx, in, bytes, NULL, peer, tag, 0, in));
		POST(fi_tsend(tx, out, bytes, NULL, peer, tag, out));
	}
	complete(tx_cq, 1);
	complete(rx_cq, 1);
	CHECK(!memcmp(in, out, bytes));
}

int main(int argc, char **argv)
{
	const struct scenario *scenario = scenarios;

	CHECK(argc == 3 && getenv("RANK"));
	while (scenario->name && strcmp(scenario->name, argv[2]) != 0)
		scenario++;
	CHECK(scenario->name);
	provider = argv[1];
	rank = !strcmp(getenv("RANK"), "1");
	shape = scenario->shape;
	for (int at = 0; at < LARGE; at++)
		out[at] = (char)(at + at / 251);
	open_pair();
	scenario->run();
	close_pair();
	return 0;
}
