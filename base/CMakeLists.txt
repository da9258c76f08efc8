add_library(vs_base STATIC constants.c environment.c files.c memory_limit.c printable.c procfs.c
            search_paths.c values.c)
vs_runs_inside_jobs(vs_base)

# These exit when memory runs out, so they are only for the programs that read traces.
add_library(vs_containers STATIC digraph.c footprint.c log.c memory.c spares.c text.c
            threads.c)
target_link_libraries(vs_containers PUBLIC vs_base Threads::Threads)
vs_sanitize(vs_containers)
# Else the compiler joins malloc() and memset() into the calloc() that they are there to avoid.
set_source_files_properties(memory.c PROPERTIES COMPILE_OPTIONS -fno-builtin-malloc)
