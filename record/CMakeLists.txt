# What the recorder and its collector share.
set(shared_sources recovery.c scratch.c streams.c support.c tails.c)

add_library(vs_record STATIC ${shared_sources} board.c capture.c command.c counters.c descendants.c
            election.c environment.c hang.c job.c losses.c member.c members.c output.c parent.c
            ranks.c record.c recorder.c recording.c snapshot.c stacks.c watch.c witness.c)
target_link_libraries(vs_record PUBLIC vs_trace_files
                      PRIVATE PkgConfig::LIBDW Threads::Threads ${CMAKE_DL_LIBS})
vs_sanitize(vs_record)

# Never sanitized: the shim is preloaded into it.
add_executable(verbscope-collector ${shared_sources} collector.c daemon.c session.c)
target_link_libraries(verbscope-collector PRIVATE vs_trace_files PkgConfig::LTTNG_CTL)
vs_install_private(verbscope-collector)

add_library(verbscope-shim MODULE shim.c)
target_compile_options(verbscope-shim PRIVATE -U_FORTIFY_SOURCE)
vs_install_private(verbscope-shim)

add_dependencies(vs_record verbscope-collector verbscope-shim verbscope-provider)
