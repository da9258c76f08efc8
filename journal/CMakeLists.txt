add_library(vs_journal STATIC connection.c files.c reader.c record.c writer.c)
target_link_libraries(vs_journal PUBLIC vs_tracepoints)
vs_runs_inside_jobs(vs_journal)
