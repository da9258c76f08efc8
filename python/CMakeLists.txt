add_library(vs_python STATIC frames.c layout.c lines.c)
target_link_libraries(vs_python PUBLIC vs_base)
vs_runs_inside_jobs(vs_python)
