/* A diagnosis of a trace from which events have been taken out and counted as lost. */
#ifndef VS_TESTS_RANDOM_THINNED_H
#define VS_TESTS_RANDOM_THINNED_H

/*
 * Leaves out a random tenth of the traffic. free() the JSON text; NULL if
 * the trace will not open.
 */
char *vs_diagnose_thinned(const char *path, unsigned seed);

#endif
