file(GLOB sources CONFIGURE_DEPENDS *.c verbs/*.c)
add_library(vs_replay STATIC ${sources})
target_link_libraries(vs_replay PUBLIC vs_format PkgConfig::BABELTRACE PkgConfig::LIBDW
                      Threads::Threads m)
vs_sanitize(vs_replay)
# Else the compiler joins malloc() and memset() into the calloc() that they are there to avoid.
set_source_files_properties(memory.c PROPERTIES COMPILE_OPTIONS -fno-builtin-malloc)
