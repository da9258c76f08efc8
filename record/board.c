#include "record/board.h"

#include "record/support.h"
#include "tracepoints/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SILENT_NS (4 * VS_SECOND)
#define CLOSING_NS (30 * VS_SECOND)
#define LOOK_NS (100 * VS_MS)
/* Buffers reach the disk once a second. */
#define FLUSHED_NS (1500 * VS_MS)
/* A neighbour's clock is noted at the first few beats, and then about once a minute. */
#define EAGER_BEATS 16
#define LAZY_BEATS 128

static int open_orders(const char *trace, int flags)
{
	char path[PATH_MAX];

	return open(vs_path(path, trace, VS_ORDERS), flags | O_CLOEXEC, 0600);
}

int64_t vs_give_order(const char *trace, enum vs_order order)
{
	int fd = open_orders(trace, O_WRONLY | O_APPEND | O_CREAT);
	int64_t count;

	if (fd < 0)
		return -errno;
	count = write(fd, &(char){ (char)order }, 1) == 1 ? lseek(fd, 0, SEEK_CUR) : -errno;
	close(fd);
	return count;
}

static void hear_peer(struct vs_peers *peers, const char *part)
{
	struct vs_pulse pulse;
	struct vs_peer *peer;

	HASH_FIND_STR(peers->all, part, peer);
	if ((peer && peer->pulse.ended) || !vs_read_pulse(&pulse, peers->trace, part))
		return;
	if (peer) {
		if (pulse.clock_ns != peer->pulse.clock_ns)
			peer->beat_ns = vs_now();
		vs_clear_pulse(&peer->pulse);
		peer->pulse = pulse;
	} else if ((peer = malloc(sizeof(*peer)))) {
		*peer = (struct vs_peer){ .pulse = pulse, .first_read_ns = vs_now() };
		HASH_ADD_STR(peers->all, pulse.part, peer);
	}
}

void vs_hear_peers(struct vs_peers *peers)
{
	json_t *parts = vs_list_pulses(peers->trace), *part;
	size_t i;

	json_array_foreach(parts, i, part)
		if (strcmp(json_string_value(part), peers->own_part) != 0)
			hear_peer(peers, json_string_value(part));
	json_decref(parts);
}

void vs_forget_peers(struct vs_peers *peers)
{
	struct vs_peer *peer = peers->all, *next;

	HASH_CLEAR(hh, peers->all);
	for (; peer; peer = next) {
		next = peer->hh.next;
		vs_clear_pulse(&peer->pulse);
		free(peer);
	}
}

bool vs_is_silent(const struct vs_peer *peer)
{
	return vs_now() - (peer->beat_ns ?: peer->first_read_ns) >
	       (peer->pulse.closing ? CLOSING_NS : SILENT_NS);
}

void vs_await_peers(struct vs_peers *peers, uint64_t span,
		    bool (*ready)(const struct vs_pulse *pulse, void *data),
		    void (*idle)(void *data), void *data)
{
	for (uint64_t deadline = vs_now() + span; vs_now() < deadline; vs_sleep(LOOK_NS)) {
		bool waits = false;

		vs_hear_peers(peers);
		for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next)
			waits |= !peer->pulse.ended && !vs_is_silent(peer) &&
				 !ready(&peer->pulse, data);
		if (!waits)
			return;
		if (idle)
			idle(data);
	}
}

void vs_open_board(struct vs_board *board, const struct vs_recording *recording)
{
	const struct vs_output *output = &recording->output;
	/* Made now, because NFS remembers for a minute that a file was not there. */
	int orders = open_orders(output->trace, O_WRONLY | O_CREAT);

	*board = (struct vs_board){ .trace = output->trace,
				    .pulse = { .identity = output->identity, .size = -1 } };
	snprintf(board->pulse.part, sizeof(board->pulse.part), "%s", basename(output->part));
	memcpy(board->pulse.scratch, recording->scratch, PATH_MAX);
	vs_sign_pulse(&board->pulse);
	if (orders >= 0) {
		board->pulse.orders = lseek(orders, 0, SEEK_END);
		close(orders);
	}
	vs_beat(board, NULL);
}

bool vs_beat_is_due(const struct vs_board *board)
{
	return board->trace && vs_now() - (uint64_t)board->pulse.clock_ns >= VS_BEAT_MS * VS_MS;
}

static void take_sample(struct vs_board *board, const struct vs_ranks *ranks)
{
	struct vs_sample *samples = board->pulse.samples;

	json_decref(samples[0].events);
	samples[0] = (struct vs_sample){ (json_int_t)vs_now(), json_array() };
	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		json_array_append_new(samples[0].events, json_pack("[i, I]", rank->pid,
								   (json_int_t)rank->page->events));
	if (samples[0].clock_ns - board->ripening.clock_ns < (json_int_t)FLUSHED_NS)
		return;
	json_decref(samples[1].events);
	samples[1] = board->ripening;
	board->ripening = samples[0];
	json_incref(board->ripening.events);
}

/* Hosts that exchange no message would have nothing else to set their clocks by. */
static void hear_neighbours(const struct vs_board *board)
{
	json_t *parts = vs_list_pulses(board->trace);
	size_t count = json_array_size(parts), own = 0;

	while (own < count &&
	       strcmp(json_string_value(json_array_get(parts, own)), board->pulse.part) != 0)
		own++;
	for (size_t side = 0; side < 2 && side + 1 < count; side++) {
		const json_t *part =
			json_array_get(parts, (side ? own + count - 1 : own + 1) % count);
		struct vs_pulse pulse;

		if (vs_read_pulse(&pulse, board->trace, json_string_value(part)) && !pulse.ended)
			VS_EMIT(host_heard, .host = pulse.host, .clock = (uint64_t)pulse.clock_ns);
		vs_clear_pulse(&pulse);
	}
	json_decref(parts);
}

void vs_beat(struct vs_board *board, const struct vs_ranks *ranks)
{
	if (!board->trace)
		return;
	if (ranks && vs_is_tracing()) {
		take_sample(board, ranks);
		if (board->beats < EAGER_BEATS || board->beats % LAZY_BEATS == 0)
			hear_neighbours(board);
		board->beats++;
	}
	board->pulse.clock_ns = (json_int_t)vs_now();
	vs_write_pulse(&board->pulse, board->trace);
}

void vs_fetch_orders(struct vs_board *board)
{
	int fd = board->trace ? open_orders(board->trace, O_RDONLY) : -1;

	memset(board->orders, 0, sizeof(board->orders));
	if (fd < 0)
		return;
	(void)!pread(fd, board->orders, sizeof(board->orders) - 1, board->pulse.orders);
	close(fd);
}

void vs_close_board(struct vs_board *board, json_t *said)
{
	json_t *parts;
	char path[PATH_MAX];

	if (!board->trace)
		return;
	board->pulse.said = said;
	board->pulse.finished = board->pulse.ended = true;
	vs_beat(board, NULL);
	parts = vs_list_pulses(board->trace);
	if (json_array_size(parts) == 1)
		remove(vs_path(path, board->trace, VS_ORDERS));
	json_decref(parts);
	json_decref(board->ripening.events);
	vs_clear_pulse(&board->pulse);
	board->trace = NULL;
}
