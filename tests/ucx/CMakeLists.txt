vs_add_test_program(ucp-sound SOURCES jobs/sound.c jobs/pair.c LIBRARIES ucp ucs Threads::Threads)
vs_add_test_program(ucp-faulty SOURCES jobs/faulty.c jobs/pair.c LIBRARIES ucp ucs)
vs_add_test_program(ucp-version MODULE SOURCES jobs/version.c)
vs_add_test_program(ucp-plug-in MODULE SOURCES jobs/plug_in.c LIBRARIES ucp ${CMAKE_DL_LIBS})
vs_add_test_program(ucp-decoy MODULE SOURCES jobs/decoy.c)
vs_add_test_program(ucp-plug-ins SOURCES jobs/plug_ins.c LIBRARIES ${CMAKE_DL_LIBS})

add_library(vs_ucx_traffic STATIC traffic.cpp)
target_link_libraries(vs_ucx_traffic PUBLIC vs_e2e)
vs_add_test(ucx_programs full SOURCES builds_test.cpp faults_test.cpp sound_test.cpp
            LIBRARIES vs_ucx_traffic)
vs_add_test(ucx_mpi full SOURCES mpi_test.cpp LIBRARIES vs_ucx_traffic)
vs_add_test(ucx_soft_roce guest SOURCES soft_roce_test.cpp LIBRARIES vs_ucx_traffic)
vs_add_test(ucx_conda optional SOURCES conda_test.cpp LIBRARIES vs_ucx_traffic)
