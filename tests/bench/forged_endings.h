/* What the ranks of forged-job do after their last lap. */
#ifndef VS_TESTS_BENCH_FORGED_ENDINGS_H
#define VS_TESTS_BENCH_FORGED_ENDINGS_H

struct ending {
	const char *name;
	void (*finish)(int rank);
	enum { EXITS, HANGS, IS_KILLED } fate;
};

/* NULL if there is none. */
const struct ending *ending_named(const char *name);
/* Where one rank is at fault. */
int culprit(void);

#endif
