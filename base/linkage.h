/* For libraries that are loaded into a job. */
#ifndef VS_BASE_LINKAGE_H
#define VS_BASE_LINKAGE_H

/* All else is hidden. */
#define VS_EXPORT __attribute__((visibility("default")))

/* The dynamic TLS models may allocate, which a signal handler or free() must not. */
#define VS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#endif
