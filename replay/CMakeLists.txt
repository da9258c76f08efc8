file(GLOB sources CONFIGURE_DEPENDS *.c verbs/*.c)
add_library(vs_replay STATIC ${sources})
target_link_libraries(vs_replay PUBLIC vs_tracepoints PkgConfig::BABELTRACE PkgConfig::LIBDW
                      PkgConfig::JANSSON)
vs_sanitize(vs_replay)
