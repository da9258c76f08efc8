# The benchmarks' programs, and tests of large traces that use one of them.
vs_add_test_program(hook-costs SOURCES hook_costs.c LIBRARIES mock-verbs PkgConfig::LTTNG_UST ${CMAKE_DL_LIBS})
vs_add_test_program(forged-job SOURCES encode.c forge.c forged_job.c ${PROJECT_SOURCE_DIR}/replay/memory.c
                    LIBRARIES vs_format)
vs_add_test(large_traces_test full SOURCES large_traces_test.cpp)
add_dependencies(large_traces_test forged-job)
