file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(vs_analyzers STATIC ${sources})
target_link_libraries(vs_analyzers PUBLIC vs_replay)
vs_sanitize(vs_analyzers)
