add_library(vs_base STATIC environment.c files.c memory_limit.c printable.c procfs.c
            search_paths.c values.c)
vs_runs_inside_jobs(vs_base)
