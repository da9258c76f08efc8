# The counting, on scripted events; and `verbscope stats`, on recorded jobs.
vs_add_test(stats_counting quick SOURCES counting_test.cpp delays_test.cpp eavesdrop.c
            layers_counting_test.cpp polling_test.cpp spans_test.cpp
            windows_counting_test.cpp LIBRARIES vs_unit)
target_link_options(stats_counting PRIVATE LINKER:--wrap=vs_job_apply,--wrap=vs_diagnosis_end)

vs_add_test_program(odd-host MODULE SOURCES jobs/odd_host.c)
vs_add_test(stats_command full SOURCES command_test.cpp slow_jobs_test.cpp LIBRARIES vs_e2e)
add_dependencies(stats_command random-posts verbs-job)
vs_add_test(stats_layers full SOURCES layers_test.cpp LIBRARIES GTest::gmock)
add_dependencies(stats_layers verbscope verbscope-preload ucp-sound fi-sound nccl-training)
vs_add_test(stats_large_jobs quick SOURCES large_jobs_test.cpp)
add_dependencies(stats_large_jobs verbscope forged-job forged-script)
