#include "inspect/doctor/gather.h"

#include "base/clock.h"
#include "inspect/doctor/subprocess.h"
#include "record/support.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRAM VS_PRIVATE_DIR "/verbscope-gather"
#define LOOK_NS (50 * VS_MS)

_Static_assert(sizeof(struct vs_card) <= 128, "a launcher carries no more");

struct errand {
	const struct vs_card *own;
	unsigned seconds;
};

static bool offers_exchange(const struct vs_launch *launch)
{
	return (launch->pmi_fd >= 0 && launch->ranks > 0) || getenv("PMIX_NAMESPACE");
}

/* PMIx tells the job's size only when asked. */
bool vs_has_other_ranks(const struct vs_launch *launch)
{
	return launch->rank >= 0 && launch->ranks <= VS_MAX_RANKS &&
	       (launch->ranks < 0 ? offers_exchange(launch) : launch->ranks > 1);
}

static int become_gatherer(const void *data)
{
	const struct errand *errand = data;
	char prefix[PATH_MAX], program[PATH_MAX], seconds[16];
	int ends[2];

	if (!vs_find_prefix(prefix) || pipe2(ends, O_CLOEXEC) ||
	    write(ends[1], errand->own, sizeof(*errand->own)) < 0 ||
	    dup2(ends[0], STDIN_FILENO) < 0)
		return EXIT_FAILURE;
	snprintf(seconds, sizeof(seconds), "%u", errand->seconds);
	execl(vs_path(program, prefix, PROGRAM), program, seconds, NULL);
	vs_trouble("cannot run %s: %m", program);
	return EXIT_FAILURE;
}

static void through_launcher(struct vs_cards *cards, const struct errand *errand)
{
	struct vs_answer answer = vs_run_in_child(become_gatherer, errand, STDOUT_FILENO);

	cards->was_heard = !answer.status;
	if (cards->at && answer.size >= sizeof(*cards->at)) {
		free(cards->at);
		cards->count = answer.size / sizeof(*cards->at);
		cards->at = vs_copy(answer.bytes, cards->count, sizeof(*cards->at));
	}
	free(answer.bytes);
}

/* Returns the folder's descriptor, or -1. All ranks of a job come to the same name. */
static int open_meeting_place(char path[PATH_MAX], const struct vs_launch *launch)
{
	const char *place = access(".", W_OK) ? getenv("HOME") ?: "/tmp" : ".";
	struct stat found;
	char name[64];
	int fd;

	snprintf(name, sizeof(name), ".verbscope-doctor.%llx",
		 *launch->job ? vs_digest(launch->job, strlen(launch->job))
			      : (unsigned long long)getppid());
	mkdir(vs_path(path, place, name), 0700);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || (!fstat(fd, &found) && found.st_uid == geteuid()))
		return fd;
	close(fd);
	return -1;
}

/* Rank 0 removes a card once it has read it whole. */
static bool take_card(int folder, size_t rank, struct vs_card *card)
{
	struct vs_card found;
	char name[24];
	int fd;

	snprintf(name, sizeof(name), "%zu", rank);
	fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	if (read(fd, &found, sizeof(found)) == sizeof(found))
		*card = found;
	close(fd);
	return card->is_heard && !unlinkat(folder, name, 0);
}

static void collect_cards(int folder, struct vs_cards *cards, uint64_t deadline)
{
	for (size_t missing = cards->count - 1; missing && vs_now() < deadline; vs_sleep(LOOK_NS))
		for (size_t rank = 1; rank < cards->count; rank++)
			missing -= !cards->at[rank].is_heard &&
				   take_card(folder, rank, &cards->at[rank]);
}

static bool leave_card(int folder, int rank, const struct vs_card *own, uint64_t deadline)
{
	char name[24];
	bool is_left;
	int fd;

	snprintf(name, sizeof(name), "%d", rank);
	fd = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	is_left = write(fd, own, sizeof(*own)) == sizeof(*own);
	is_left &= !close(fd);
	while (is_left && !faccessat(folder, name, F_OK, 0) && vs_now() < deadline)
		vs_sleep(LOOK_NS);
	return unlinkat(folder, name, 0) && is_left;
}

/* A plain `srun` offers no exchange, but the ranks nearly always share their working folder. */
static void through_folder(struct vs_cards *cards, const struct vs_launch *launch,
			   const struct errand *errand)
{
	uint64_t deadline = vs_now() + errand->seconds * VS_SECOND;
	char path[PATH_MAX];
	int folder = open_meeting_place(path, launch);

	if (folder < 0)
		return;
	if (cards->at)
		collect_cards(folder, cards, deadline);
	else
		cards->was_heard = leave_card(folder, launch->rank, errand->own, deadline);
	close(folder);
	/* While rank 0 collects, the folder may be empty for a moment, and must stay. */
	if (!cards->was_heard)
		rmdir(path);
}

struct vs_cards vs_gather_cards(const struct vs_launch *launch, const struct vs_card *own,
				unsigned seconds)
{
	const struct errand errand = { own, seconds };
	struct vs_cards cards = { 0 };

	if (!launch->rank) {
		cards.count = (size_t)MAX(launch->ranks, 1);
		cards.at = vs_alloc(cards.count, sizeof(*cards.at));
		cards.at[0] = *own;
	}
	if (offers_exchange(launch))
		through_launcher(&cards, &errand);
	else
		through_folder(&cards, launch, &errand);
	/* There are others, but it is not known how many. */
	if (cards.at && launch->ranks < 0 && !cards.was_heard) {
		free(cards.at);
		return (struct vs_cards){ 0 };
	}
	for (size_t i = 0; cards.at && i < cards.count; i++)
		cards.at[i].host[sizeof(own->host) - 1] = '\0';
	return cards;
}
