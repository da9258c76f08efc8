#include "inspect/timeline/selection.h"

#include "inspect/output.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

const char *vs_read_number(const char *text, int base, long most, long *value)
{
	char *end;

	text += strspn(text, " ");
	if (!isdigit((unsigned char)*text))
		return NULL;
	*value = strtol(text, &end, base);
	return *value > most ? NULL : end + strspn(end, " ");
}

int vs_read_ranks(vs_rank_list *ranks, const char *option, const char *text)
{
	for (const char *at = text;; at++) {
		struct vs_rank_range range = { 0 };

		at = vs_read_number(at, 10, INT_MAX, &range.first);
		range.last = range.first;
		if (at && *at == '-')
			at = vs_read_number(at + 1, 10, INT_MAX, &range.last);
		if (!at || (*at && *at != ',') || range.last < range.first)
			return vs_trouble("%s takes a rank or a list such as 0,4-7, not '%s'",
					  option, text);
		VS_PUSH(*ranks, range);
		if (!*at)
			return 0;
	}
}

bool vs_has_rank(const vs_rank_list *ranks, int64_t rank)
{
	VS_EACH(range, *ranks)
		if (rank >= range->first && rank <= range->last)
			return true;
	return false;
}
