/*
 * The conformance suite: small experiments on whatever RDMA device there is, each in a process of
 * its own. A probe's outcome is a line of text: its notes, and then for each of two QPs, `a` and
 * `b`, the completions, the asynchronous events, and the state unless that is RTS. The outcome that
 * a probe expects is the one that the specification or a manual page calls for.
 */
#ifndef VS_TESTS_SOFTDEV_PROBE_H
#define VS_TESTS_SOFTDEV_PROBE_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct probe {
	const char *name, *expected;
	void (*run)(void);
	struct probe *prev, *next;
};

void add_probe(struct probe *probe);

#define PROBE(name, expected) \
	static void name(void); \
	__attribute__((constructor)) static void add_##name(void) \
	{ \
		static struct probe probe = { #name, expected, name, NULL, NULL }; \
		add_probe(&probe); \
	} \
	static void name(void)

enum { PORT = 1, DEPTH = 8, SHORT = 64, LONG = 300001, BUFFER = 512 * 1024, QKEY = 0x1234 };
enum {
	ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		     IBV_ACCESS_REMOTE_ATOMIC
};

struct end {
	/* A probe may change these before they are used. */
	struct ibv_qp_init_attr_ex shape;
	struct ibv_qp_attr link;

	struct ibv_qp *qp;
	struct ibv_mr *mr;
	unsigned char *buffer; /* a's holds a pattern, and b's zeros */
	bool unpolled;
	int completions, events;
	struct ibv_wc last;
};

extern struct end a, b;
extern struct ibv_context *context;
extern struct ibv_pd *pd;
extern struct ibv_port_attr port;

/* outcome.c */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
/* Notes "WHAT ok", or the name of the errno. Takes an errno, or -1 with errno set. */
void note_result(const char *what, int result);
void note_object(const char *what, const void *object);
void note_bytes(const void *got, const void *sent, size_t size);
/* Ends the probe if its set-up fails. */
void must(int result, const char *what);
void *need(void *object, const char *what);
#define MUST(call) must(call, #call)
#define NEED(call) need(call, #call)

/* A time in which any device would be done. $PATIENCE_MS shortens a first run on a new one. */
int patience_ms(void);
uint64_t end_of_patience(void);
/* Sleeps a little, and returns whether `time` is yet to come. */
bool nap_before(uint64_t time);
/* Until the end has had that many completions in all. */
void await(struct end *end, int completions);
/* Gives what must not happen the time to happen. */
void linger(void);
/* Makes no more queries of the QP, which a probe has destroyed or passed on. */
void forget_qp(struct end *end);
const char *outcome(void);
const char *state_of(struct ibv_qp *qp);

/* ends.c. Each step takes those before it, unless the probe has. */
void open_device(void);
void make_ends(void); /* in INIT */
void link_ends(void); /* in RTS */
void use_type(enum ibv_qp_type type);
void use_srq(struct end *end);

int mask_for(const struct end *end, enum ibv_qp_state state);
/* With the attributes of its `link`. */
int move_to(struct end *end, enum ibv_qp_state state);
void raise_to_rts(struct end *end);
struct ibv_mr *make_region(struct ibv_pd *domain, size_t size, int rights);

/* A signaled request from the start of one end's buffer to the other's; valid until the next. */
struct ibv_send_wr *request(struct end *from, enum ibv_wr_opcode opcode, uint32_t length);
int post(struct end *end, struct ibv_send_wr *wr);
/* Posts request(&a, ...), which must be taken. */
void from_a(enum ibv_wr_opcode opcode, uint32_t length);
int post_sges(struct end *end, struct ibv_sge *sges, int count);
int post_receive(struct end *end, uint32_t length);

#endif
