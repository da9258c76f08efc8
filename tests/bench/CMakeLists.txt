# The benchmarks' programs, and tests of large traces that use one of them.
vs_add_test_program(hook-costs SOURCES hook_costs.c
                    LIBRARIES mock-fabric mock-verbs Threads::Threads)
vs_add_test_program(steady-job SOURCES steady_job.c LIBRARIES mock-verbs)
vs_add_test_program(ucp-costs SOURCES ucp_costs.c LIBRARIES ucp ${CMAKE_DL_LIBS})
add_library(vs_forge STATIC encode.c forge.c ../../base/footprint.c ../../base/memory.c
            ../../base/spares.c)
target_link_libraries(vs_forge PUBLIC vs_format)
vs_add_test_program(forged-job SOURCES forged_job.c forged_endings.c forged_ranks.c
                    LIBRARIES vs_forge)
vs_add_test(large_traces_test full SOURCES large_traces_test.cpp)
add_dependencies(large_traces_test forged-job)
vs_add_test(many_ranks_test full SOURCES many_ranks_test.cpp)
add_dependencies(many_ranks_test forged-job)
vs_add_test(parallel_test full SOURCES parallel_test.cpp sampled_clocks_test.cpp
            plain_metadata_test.cpp)
add_dependencies(parallel_test forged-job)
