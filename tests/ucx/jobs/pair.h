/* One of two UCP programs that tests/cases/launch has started. They meet through files. */
#ifndef VS_TESTS_UCX_JOBS_PAIR_H
#define VS_TESTS_UCX_JOBS_PAIR_H

#include <ucp/api/ucp.h>

#define EVERY_BIT (~(ucp_tag_t)0)
#define PLAIN (&(ucp_request_param_t){ 0 })
#define CHECK(condition) check(condition, #condition, __LINE__)

enum { LARGE = 4 << 20 };

extern int rank;
extern ucp_context_h context;
extern ucp_worker_h worker;
extern ucp_ep_h peer;
extern char out[LARGE], in[LARGE];

/* Exits with 1 unless it holds. */
void check(int holds, const char *what, int line);

void publish(const char *name, const void *bytes, size_t length);
/* What the other rank has published. It waits for that, and may drive the worker meanwhile. */
const void *fetch(const char *name, int drives);

void open_worker(ucs_thread_mode_t threads);
/* Both open a worker, and set `peer`. */
void connect_by_address(ucs_thread_mode_t threads, ucp_err_handling_mode_t errors);
void connect_by_socket(void);
/* Waits for the other rank, and closes everything. */
void disconnect(void);

ucs_status_t finish(ucs_status_ptr_t request);
void *start_send(ucp_tag_t tag, size_t bytes);
void *start_receive(ucp_tag_t tag, size_t bytes);
/* One message each way. */
void exchange(ucp_tag_t tag, size_t bytes);

struct scenario {
	const char *name;
	void (*run)(void);
};

/* The program's. The last has no name. */
extern const struct scenario scenarios[];

#endif
