# Stands in for the folders that record and run jobs, with no need of LTTng, PMIx or Fortran.

if(VERBSCOPE_TESTS)
  message(FATAL_ERROR "The tests record jobs, so they do not go with VERBSCOPE_ANALYSIS_ONLY")
endif()

# Its provider is then neither built nor installed.
add_library(PkgConfig::LTTNG_UST INTERFACE IMPORTED)
add_subdirectory(tracepoints EXCLUDE_FROM_ALL)
add_subdirectory(journal EXCLUDE_FROM_ALL)

# A reader has the part of a killed recorder finished, by the programs that recorded it.
add_library(vs_record STATIC record/lttng/recovery.c record/lttng/scratch.c record/support.c)
target_link_libraries(vs_record PUBLIC vs_format vs_journal)
