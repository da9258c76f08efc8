/* The analyzers in another order, which must not change a verdict. */
#ifndef VS_TESTS_UNIT_SHUFFLE_H
#define VS_TESTS_UNIT_SHUFFLE_H

/* As they are listed for the seed 0. free() the list. */
const struct vs_analyzer **vs_shuffled_analyzers(unsigned seed);

#endif
