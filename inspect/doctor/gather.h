/* Brings the cards of a launcher's ranks to rank 0. */
#ifndef VS_INSPECT_DOCTOR_GATHER_H
#define VS_INSPECT_DOCTOR_GATHER_H

#include "inspect/doctor/checkup.h"

struct vs_cards {
	struct vs_card *at; /* on rank 0, one for each rank if their number is known; free() them */
	size_t count;
	bool was_heard; /* on the others: rank 0 has this rank's card */
};

bool vs_has_other_ranks(const struct vs_launch *launch);
/* Waits for the others for about `seconds` at most. */
struct vs_cards vs_gather_cards(const struct vs_launch *launch, const struct vs_card *own,
				unsigned seconds);

#endif
