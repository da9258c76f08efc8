file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(vs_replay STATIC ${sources})
target_link_libraries(vs_replay PUBLIC vs_format vs_containers PkgConfig::BABELTRACE PkgConfig::LIBDW
                      PkgConfig::ARCHIVE Threads::Threads ${CMAKE_DL_LIBS} m
                      :libstdc++.so.6) # which demangles names
vs_sanitize(vs_replay)
# AArch64 would fuse products and sums, and so fit other clocks to the same trace.
set_source_files_properties(clock/clocks.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
