/*
 * What the jobs on real transports share. Their ranks meet through files in the folder $MEETING.
 * Each makes the file under-wayRANK there before round 5. Rank $LATE_RANK sleeps instead of taking
 * part in that round, or spins if $LATE_SPINS is 1. With $ENDLESS at 1 they go on for ever.
 */
#ifndef VS_TESTS_NCCL_JOBS_ROUNDS_H
#define VS_TESTS_NCCL_JOBS_ROUNDS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline int number_in(const char *variable, int otherwise)
{
	const char *text = getenv(variable);

	return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static inline int own_rank(void)
{
	return number_in("RANK", number_in("PMI_RANK", 0));
}

static inline int rank_count(void)
{
	return number_in("WORLD_SIZE", number_in("PMI_SIZE", 1));
}

static inline const char *meeting_folder(void)
{
	return getenv("MEETING") ?: ".";
}

static inline bool has_round(int round)
{
	char path[4096];

	if (round == 5) {
		snprintf(path, sizeof(path), "%s/under-way%d", meeting_folder(), own_rank());
		close(creat(path, 0644));
	}
	while (round == 5 && own_rank() == number_in("LATE_RANK", -1))
		if (!number_in("LATE_SPINS", 0))
			sleep(1000);
	if (!number_in("ENDLESS", 0))
		return round < 20;
	usleep(20000);
	return true;
}

#endif
