# What the recorder and its collector share.
set(shared_sources lttng/recovery.c lttng/scratch.c lttng/streams.c lttng/tails.c support.c)

add_library(vs_record STATIC ${shared_sources} host.c losses.c output.c record.c lttng/tracing.c
            cluster/election.c cluster/member.c cluster/members.c cluster/peers.c cluster/snapshot.c
            job/capture.c job/command.c job/counters.c job/descendants.c job/environment.c job/hang.c
            job/job.c job/parent.c job/ranks.c job/stacks.c job/watch.c job/witness.c)
target_link_libraries(vs_record PUBLIC vs_format
                      PRIVATE PkgConfig::LIBDW Threads::Threads ${CMAKE_DL_LIBS})
vs_sanitize(vs_record)

# Never sanitized: the shim is preloaded into it.
add_executable(verbscope-collector ${shared_sources} lttng/collector.c lttng/daemon.c lttng/session.c)
target_link_libraries(verbscope-collector PRIVATE vs_format PkgConfig::LTTNG_CTL)
vs_install_private(verbscope-collector)

add_library(verbscope-shim MODULE lttng/shim.c)
target_compile_options(verbscope-shim PRIVATE -U_FORTIFY_SOURCE)
vs_install_private(verbscope-shim)

add_dependencies(vs_record verbscope-collector verbscope-shim verbscope-provider)
