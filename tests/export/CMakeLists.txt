vs_add_test_program(export-sampler SOURCES jobs/sampler.c LIBRARIES vs_mpi Threads::Threads)

vs_add_test(export_test quick SOURCES command_test.cpp otf2_test.cpp perfetto_test.cpp
            LIBRARIES GTest::gmock)
add_dependencies(export_test export-sampler verbscope-mpirun verbscope-preload ucp-sound fi-sound
                 nccl-training)
