# What the recorder and its collector share.
set(shared_sources scratch.c streams.c support.c tails.c)

add_library(vs_record STATIC ${shared_sources} capture.c descendants.c hang.c job.c losses.c
            output.c ranks.c record.c recording.c stacks.c watch.c witness.c)
target_link_libraries(vs_record PUBLIC vs_tracepoints
                      PRIVATE PkgConfig::JANSSON PkgConfig::LIBDW Threads::Threads ${CMAKE_DL_LIBS})
vs_sanitize(vs_record)

# Never sanitized: the shim is preloaded into it.
add_executable(verbscope-collector ${shared_sources} collector.c daemon.c session.c)
target_link_libraries(verbscope-collector PRIVATE vs_tracepoints PkgConfig::LTTNG_CTL)
vs_install_private(verbscope-collector)

add_library(verbscope-shim MODULE shim.c)
target_compile_options(verbscope-shim PRIVATE -U_FORTIFY_SOURCE)
vs_install_private(verbscope-shim)

add_dependencies(vs_record verbscope-collector verbscope-shim verbscope-provider)
