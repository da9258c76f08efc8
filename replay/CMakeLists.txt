file(GLOB sources CONFIGURE_DEPENDS *.c verbs/*.c)
add_library(vs_replay STATIC ${sources})
target_link_libraries(vs_replay PUBLIC vs_trace_files PkgConfig::BABELTRACE PkgConfig::LIBDW
                      Threads::Threads m)
vs_sanitize(vs_replay)
