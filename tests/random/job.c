/*
 * random-job SEED [FAULT]          one rank of a verbs job, started by tests/cases/launch
 * random-job --plan SEED [FAULT]   prints the ranks, the right verdict and options for `record`
 * random-job --faults              prints the faults' names
 */
#include "tests/random/faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_plan(void)
{
	printf("%d\n", plan.ranks);
	if (plan.fault)
		print_verdict(&plan, 0);
	else
		printf("healthy");
	putchar('\n');
	if (plan.fault && plan.fault->print_options)
		plan.fault->print_options(&plan);
	puts(plan.fault ? " --stall-timeout 2 --timeout 7" : "--timeout 100");
}

int main(int argc, char **argv)
{
	bool only_plans = argc > 1 && !strcmp(argv[1], "--plan");

	if (argc == 2 && !strcmp(argv[1], "--faults")) {
		for (int i = 0; i < fault_count; i++)
			puts(faults[i].name);
		return 0;
	}
	argv += 1 + only_plans;
	if (!*argv || !make_plan(&plan, (unsigned)strtoul(argv[0], NULL, 10), argv[1])) {
		fputs("usage: random-job [--plan] SEED [FAULT], or random-job --faults\n", stderr);
		return 2;
	}
	if (only_plans)
		print_plan();
	else
		play_verbs((int)strtol(getenv("RANK") ?: "0", NULL, 10));
	return 0;
}
