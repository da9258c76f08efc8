/* Diagnoses a recorded trace under other conditions than `diagnose` would. */
#ifndef VS_TESTS_RANDOM_CONDITIONS_H
#define VS_TESTS_RANDOM_CONDITIONS_H

/*
 * With a `loss_seed`, a tenth of the traffic is lost, and the verdict's key "traffic" lists all of
 * it as [rank, time, whether it was lost]. `order_seed` is as for vs_shuffled_analyzers(). Returns
 * JSON to free(), or NULL if the trace cannot be opened.
 */
char *vs_diagnose_under(const char *path, unsigned loss_seed, unsigned order_seed);

#endif
