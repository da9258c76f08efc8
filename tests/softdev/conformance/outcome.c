/* What a probe has seen, as text. */
#include "base/clock.h"
#include "tests/softdev/conformance/probe.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdio.h>

#define TEXT 1024
#define NAME(prefix, name) [prefix##name] = #name
#define NAME_IN(names, value) \
	((size_t)(value) < sizeof(names) / sizeof(*(names)) && (names)[value] ? (names)[value] \
									      : "?")

/* Items that repeat are counted. */
struct list {
	char before[TEXT], latest[TEXT];
	int repeats;
};

static struct seen {
	struct list sends, receives, events;
} seen[2];
static char notes[TEXT];

static void append(char *text, const char *separator, const char *item)
{
	size_t used = strlen(text);

	if (*item)
		snprintf(text + used, TEXT - used, "%s%s", used ? separator : "", item);
}

static void append_list(char *text, const struct list *list)
{
	char count[16];

	snprintf(count, sizeof(count), "x%d", list->repeats);
	append(text, ", ", list->before);
	append(text, ", ", list->latest);
	if (list->repeats > 1)
		append(text, " ", count);
}

static void add(struct list *list, const char *item)
{
	struct list next = { 0 };

	if (strcmp(item, list->latest)) {
		append_list(next.before, list);
		append(next.latest, "", item);
		*list = next;
	}
	list->repeats++;
}

void note(const char *format, ...)
{
	char text[TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	append(notes, ", ", text);
}

void note_result(const char *what, int result)
{
	note("%s %s", what, result ? strerrorname_np(result < 0 ? errno : result) : "ok");
}

void note_object(const char *what, const void *object)
{
	note_result(what, object ? 0 : -1);
}

void note_bytes(const void *got, const void *sent, size_t size)
{
	note("data %s", memcmp(got, sent, size) ? "differs" : "intact");
}

void must(int result, const char *what)
{
	if (!result)
		return;
	printf("%s: %s", what, strerror(result < 0 ? errno : result));
	exit(EXIT_FAILURE);
}

void *need(void *object, const char *what)
{
	if (!object) {
		printf("%s: %s", what, strerror(errno));
		exit(EXIT_FAILURE);
	}
	return object;
}

static void describe(char *text, const struct ibv_wc *wc)
{
	static const char *const errors[] = {
		NAME(IBV_WC_, LOC_LEN_ERR),	  NAME(IBV_WC_, LOC_QP_OP_ERR),
		NAME(IBV_WC_, LOC_PROT_ERR),	  NAME(IBV_WC_, WR_FLUSH_ERR),
		NAME(IBV_WC_, BAD_RESP_ERR),	  NAME(IBV_WC_, LOC_ACCESS_ERR),
		NAME(IBV_WC_, REM_INV_REQ_ERR),	  NAME(IBV_WC_, REM_ACCESS_ERR),
		NAME(IBV_WC_, REM_OP_ERR),	  NAME(IBV_WC_, RETRY_EXC_ERR),
		NAME(IBV_WC_, RNR_RETRY_EXC_ERR),
	};
	static const char *const opcodes[] = {
		NAME(IBV_WC_, SEND),
		NAME(IBV_WC_, RDMA_WRITE),
		NAME(IBV_WC_, RDMA_READ),
		NAME(IBV_WC_, COMP_SWAP),
		NAME(IBV_WC_, FETCH_ADD),
		NAME(IBV_WC_, RECV),
		NAME(IBV_WC_, RECV_RDMA_WITH_IMM),
	};

	text += sprintf(text, "%s",
			wc->status ? NAME_IN(errors, wc->status) : NAME_IN(opcodes, wc->opcode));
	if (wc->status || !(wc->opcode & IBV_WC_RECV))
		return;
	text += sprintf(text, " %u", wc->byte_len);
	if (wc->wc_flags & IBV_WC_WITH_IMM)
		sprintf(text, " imm %u", ntohl(wc->imm_data));
}

static void take_completions(struct end *end, struct ibv_cq *cq, struct list *list)
{
	char text[64];

	for (struct ibv_wc wc; cq && !end->unpolled && ibv_poll_cq(cq, 1, &wc) == 1;) {
		describe(text, &wc);
		add(list, text);
		end->last = wc;
		end->completions++;
	}
}

static void take_events(void)
{
	static const char *const names[] = {
		NAME(IBV_EVENT_, CQ_ERR),
		NAME(IBV_EVENT_, QP_FATAL),
		NAME(IBV_EVENT_, QP_REQ_ERR),
		NAME(IBV_EVENT_, QP_ACCESS_ERR),
		NAME(IBV_EVENT_, COMM_EST),
		NAME(IBV_EVENT_, SQ_DRAINED),
		NAME(IBV_EVENT_, SRQ_LIMIT_REACHED),
		NAME(IBV_EVENT_, QP_LAST_WQE_REACHED),
	};

	for (struct ibv_async_event event; context && !ibv_get_async_event(context, &event);) {
		void *object = event.element.qp;
		bool of_b = object != a.qp && object != a.shape.send_cq && object != a.shape.srq;

		add(&seen[of_b].events, NAME_IN(names, event.event_type));
		(of_b ? &b : &a)->events++;
		ibv_ack_async_event(&event);
	}
}

static void look(void)
{
	for (int i = 0; i < 2; i++) {
		struct end *end = i ? &b : &a;

		take_completions(end, end->shape.send_cq, &seen[i].sends);
		take_completions(end, end->shape.recv_cq, &seen[i].receives);
	}
	take_events();
}

int patience_ms(void)
{
	const char *text = getenv("PATIENCE_MS");

	return text ? (int)strtol(text, NULL, 10) : 15000;
}

uint64_t end_of_patience(void)
{
	return vs_now() + (uint64_t)patience_ms() * VS_MS;
}

bool nap_before(uint64_t time)
{
	usleep(1000);
	return vs_now() < time;
}

void await(struct end *end, int completions)
{
	uint64_t until = end_of_patience();

	do
		look();
	while (end->completions < completions && nap_before(until));
}

void linger(void)
{
	usleep(50 * 1000);
}

void forget_qp(struct end *end)
{
	end->qp = NULL;
}

const char *state_of(struct ibv_qp *qp)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };
	struct ibv_qp_init_attr shape;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(qp, &attr, IBV_QP_STATE, &shape));
	return NAME_IN(names, attr.qp_state);
}

const char *outcome(void)
{
	static char text[TEXT];

	look();
	*text = '\0';
	append(text, "", notes);
	for (int i = 0; i < 2; i++) {
		struct ibv_qp *qp = (i ? &b : &a)->qp;
		const char *state = qp ? state_of(qp) : "RTS";
		char part[TEXT] = "";

		append_list(part, &seen[i].sends);
		append_list(part, &seen[i].receives);
		append_list(part, &seen[i].events);
		if (strcmp(state, "RTS")) {
			append(part, ", ", "in");
			append(part, " ", state);
		}
		if (*part) {
			append(text, "; ", i ? "b:" : "a:");
			append(text, " ", part);
		}
	}
	return text;
}
