# LTTng wants the labels of an enumeration as one macro argument, so list the tables' names. The
# metadata repeats them in every event, so most events get only the calls that can occur.
function(list_calls name table pattern)
  string(TOLOWER "${table}_calls.def" file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} rows REGEX "^VS_.*${pattern}")
  list(TRANSFORM rows REPLACE "^[A-Z_]+\\(([A-Za-z_]+),.*" "VS_${table}(\\1)")
  list(JOIN rows " " rows)
  set(lists "${lists}#define VS_${name}_LIST ${rows}\n" PARENT_SCOPE)
endfunction()
list_calls(CM CM "")
list_calls(MPI MPI "")
list_calls(MPI_MESSAGE MPI ", (MESSAGE|PROBE)")
list_calls(MPI_COLLECTIVE MPI ", COLLECTIVE")
list_calls(MPI_WAIT MPI ", (WAIT|TEST|CANCEL|REQUEST_FREE),")
list_calls(MPI_MAKER MPI "(, INIT,|\"[^\"]*N[^\"]*\")")
file(CONFIGURE OUTPUT call_lists.h CONTENT "${lists}")

add_library(vs_tracepoints STATIC copying.c mpi_calls.c schema.c)
target_include_directories(vs_tracepoints PUBLIC ${VERBS_INCLUDE_DIRS})
target_link_libraries(vs_tracepoints PUBLIC vs_base)
vs_runs_inside_jobs(vs_tracepoints)

add_library(verbscope-provider MODULE provider.c)
target_link_libraries(verbscope-provider PRIVATE vs_tracepoints PkgConfig::LTTNG_UST
                      Threads::Threads ${CMAKE_DL_LIBS})
vs_runs_inside_jobs(verbscope-provider)
vs_install_private(verbscope-provider)
