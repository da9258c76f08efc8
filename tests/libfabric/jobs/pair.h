/*
 * One of two libfabric programs that tests/cases/launch has started, as PROGRAM PROVIDER SCENARIO.
 * They meet through files, and talk over loopback.
 */
#ifndef VS_TESTS_LIBFABRIC_JOBS_PAIR_H
#define VS_TESTS_LIBFABRIC_JOBS_PAIR_H

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <stdbool.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
/* Repeats a post for as long as there is no room for it. */
#define POST(call) \
	do { \
		ssize_t result; \
\
		while ((result = (call)) == -FI_EAGAIN) \
			drive(); \
		check(!result, #call, __LINE__); \
	} while (0)

enum { PIECE = 64, LARGE = 4 << 20 };

/* How the endpoint is set up. Zeroes give a reliable, unconnected one with two tagged CQs. */
struct shape {
	uint64_t caps; /* besides messages of both kinds */
	enum fi_cq_format format;
	bool is_connected, is_scalable, is_automatic;
	bool counts; /* it has counters, and its CQs get only the entries that are asked for */
	bool sleeps; /* it waits in fi_cq_sread */
};

extern struct shape shape;
extern int rank;
extern struct fi_info *info;
extern struct fid_fabric *fabric;
extern struct fid_domain *domain;
extern struct fid_ep *tx, *rx; /* the same, unless they are contexts of a scalable endpoint */
extern struct fid_cq *tx_cq, *rx_cq;
extern struct fid_cntr *tx_counter, *rx_counter;
extern fi_addr_t peer;
extern char out[LARGE], in[LARGE];

/* Exits with 1 unless it holds. */
void check(bool holds, const char *what, int line);

void publish(const char *name, const void *bytes, size_t length);
/* What the other rank has published. It waits for that, and drives the endpoint meanwhile. */
const void *fetch(const char *name);
void meet(const char *name);

void open_pair(void);
/* Waits for the other rank, and closes everything. */
void close_pair(void);

void drive(void);
/* The next entry of a CQ, as an error entry whose `err` may be 0. */
struct fi_cq_err_entry next_entry(struct fid_cq *cq);
/* So many entries, which must be no errors. */
void complete(struct fid_cq *cq, int count);
/* One message each way. */
void exchange(uint64_t tag, size_t bytes);

struct scenario {
	const char *name;
	void (*run)(void);
	struct shape shape;
};

/* The program's. The last has no name. */
extern const struct scenario scenarios[];

#endif
