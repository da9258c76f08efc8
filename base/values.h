/* Values as people type them. Both return 0, -EINVAL, or -ERANGE for a value beyond 2^63. */
#ifndef VS_BASE_VALUES_H
#define VS_BASE_VALUES_H

#include <stdint.h>

/* Seconds, numbers with units from days to ns, or Slurm's forms: 6, 500ms, 1h30m, 10:00. Zero too.
 */
int vs_parse_duration(const char *text, uint64_t *ns);

/* Bytes, or a number with K, M, G or T in either case, all powers of 1024: 64M, 64MiB, 1.5gb. */
int vs_parse_size(const char *text, uint64_t *bytes);

#endif
