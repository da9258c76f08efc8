/* For libraries that are loaded into a job. */
#ifndef VS_BASE_LINKAGE_H
#define VS_BASE_LINKAGE_H

/* All else is hidden. */
#define VS_EXPORT __attribute__((visibility("default")))

/* The dynamic TLS models may allocate, which a signal handler or free() must not. */
#define VS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The compiler lays the likely way out in a straight line. */
#define VS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define VS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
