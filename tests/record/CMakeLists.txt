vs_add_test_program(scripted-rank SOURCES scripted_rank.c
                    LIBRARIES vs_journal Threads::Threads)

vs_add_test_program(quota MODULE SOURCES quota.c LIBRARIES ${CMAKE_DL_LIBS})

vs_add_test(record_test quick
            SOURCES babeltrace.cpp command_test.cpp ending_test.cpp launcher_test.cpp life_test.cpp
                    values_test.cpp)
vs_add_test(record_full_test full SPINS
            SOURCES babeltrace.cpp buffers_test.cpp mpi_test.cpp patience_test.cpp)

vs_add_test_program(side-channel SOURCES side_channel.c LIBRARIES ${VERBS_LINK_LIBRARIES} Threads::Threads)
vs_add_test(record_limits_test full SPINS
            SOURCES arguments_test.cpp babeltrace.cpp stalls_test.cpp)
