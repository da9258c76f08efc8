#include "inspect/doctor/checkup.h"

json_t *vs_add_problem(struct vs_checkup *checkup, struct vs_problem problem)
{
	json_t *object;

	if (!problem.kind)
		return NULL;
	object = json_pack("{s:s, s:s, s:o, s:o}", "kind", problem.kind, "severity",
			   problem.is_error ? "error" : "warning", "summary",
			   vs_json_text(problem.text), "fix", vs_json_text(problem.fix));
	json_array_append_new(checkup->problems, object);
	checkup->has_errors |= problem.is_error;
	return object;
}
