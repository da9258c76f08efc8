/* Random choices. A seed means the same with any C library. */
#ifndef VS_TESTS_RANDOM_DICE_H
#define VS_TESTS_RANDOM_DICE_H

void seed_dice(unsigned seed);
int below(int limit);

#endif
