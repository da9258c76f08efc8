/* The names of our threads inside a job. */
#ifndef VS_BASE_THREAD_NAMES_H
#define VS_BASE_THREAD_NAMES_H

#define VS_AGENT_THREAD "verbscope"
#define VS_ADAPTER_THREAD "verbscope-soft"
#define VS_UNMAP_THREAD "verbscope-unmap"
#define VS_EXIT_THREAD "verbscope-exit"

#endif
