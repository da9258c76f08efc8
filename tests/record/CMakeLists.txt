vs_add_test_program(scripted-rank SOURCES scripted_rank.c
                    LIBRARIES vs_journal Threads::Threads)

vs_add_test_program(quota MODULE SOURCES quota.c LIBRARIES ${CMAKE_DL_LIBS})

vs_add_test(record_test quick
            SOURCES babeltrace.cpp command_test.cpp ending_test.cpp launcher_test.cpp life_test.cpp
                    values_test.cpp)
vs_add_test(record_full_test full
            SOURCES babeltrace.cpp buffers_test.cpp mpi_test.cpp patience_test.cpp
            ALONE StallTimeout Stacks/OnMpi.InsideALauncherATimeout)

vs_add_test_program(side-channel SOURCES side_channel.c LIBRARIES ${VERBS_LINK_LIBRARIES} Threads::Threads)
vs_add_test(record_limits_test full
            SOURCES arguments_test.cpp babeltrace.cpp stalls_test.cpp ALONE PollersOnACrowdedHost)

vs_add_test_program(old-kernel SOURCES old_kernel.c)
vs_add_test_program(mishaps SOURCES mishaps.c LIBRARIES vs_mpi Threads::Threads)
target_compile_options(mishaps PRIVATE -O0 -g)
vs_add_test(record_old_kernel_test quick SOURCES old_kernel_test.cpp LIBRARIES vs_e2e GTest::gmock)
vs_add_test(record_containers_test full SOURCES containers_test.cpp
            LIBRARIES vs_e2e GTest::gmock ALONE Containers.ThatHideOneRank)
