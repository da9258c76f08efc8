# LTTng wants the labels of an enumeration as one macro argument, so list the tables' names.
foreach(table MPI CM)
  string(TOLOWER "${table}_calls.def" file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} rows REGEX "^VS_")
  list(TRANSFORM rows REPLACE "^[A-Z_]+\\(([A-Za-z_]+),.*" "VS_${table}(\\1)")
  list(JOIN rows " " ${table}_LIST)
endforeach()
file(CONFIGURE OUTPUT call_lists.h
     CONTENT "#define VS_MPI_LIST ${MPI_LIST}\n#define VS_CM_LIST ${CM_LIST}\n")

add_library(vs_tracepoints STATIC environment.c layout.c mpi_calls.c procfs.c schema.c values.c)
target_include_directories(vs_tracepoints PUBLIC ${VERBS_INCLUDE_DIRS})
vs_runs_inside_jobs(vs_tracepoints)

# The files of a trace other than CTF's. The recorder writes them, and the reader reads them.
add_library(vs_trace_files STATIC documents.c identity.c pulse.c sums.c)
target_link_libraries(vs_trace_files PUBLIC vs_tracepoints PkgConfig::JANSSON PRIVATE PkgConfig::ZLIB)

add_library(verbscope-provider MODULE keeper.c provider.c)
target_link_libraries(verbscope-provider PRIVATE vs_tracepoints PkgConfig::LTTNG_UST
                      Threads::Threads ${CMAKE_DL_LIBS})
vs_runs_inside_jobs(verbscope-provider)
vs_install_private(verbscope-provider)
