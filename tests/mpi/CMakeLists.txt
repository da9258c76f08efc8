# Tests of the bundled MPI.
file(GLOB strain CONFIGURE_DEPENDS jobs/strain/*.c)
vs_add_test_program(mpi-strain SOURCES ${strain} LIBRARIES vs_mpi Threads::Threads)
vs_add_test_program(mpi-crossing SOURCES ${strain} jobs/crossing.c
                    LIBRARIES vs_mpi Threads::Threads ${VERBS_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
set_target_properties(mpi-crossing PROPERTIES ENABLE_EXPORTS ON)
vs_add_test_program(napping MODULE SOURCES jobs/napping.c LIBRARIES ${CMAKE_DL_LIBS})
vs_add_test_program(bundled-costs SOURCES ../bench/bundled_costs.c LIBRARIES vs_mpi)

vs_add_test(mpi_test quick SOURCES calls_test.cpp mpirun_test.cpp LIBRARIES vs_e2e)
# When a connection fails, its other end has only 0.2 s to print what it saw.
vs_add_test(mpi_full_test full
            SOURCES classics_test.cpp demos_test.cpp programs_test.cpp transport_test.cpp
                    jobs_test.cpp windows_test.cpp
            LIBRARIES vs_e2e FIRST MpiCases
            ALONE Crossovers.At128 Queues.OfSixteen Demo Failure.EndsTheJob)
vs_add_test(mpi_soft_roce guest SOURCES soft_roce_test.cpp LIBRARIES vs_e2e)
vs_add_test(mpi_osu optional SOURCES osu_test.cpp LIBRARIES vs_e2e)
vs_add_test(mpi_applications optional SOURCES applications_test.cpp LIBRARIES vs_e2e)
vs_add_test(mpi_mpich_suite optional SOURCES mpich_suite_test.cpp LIBRARIES vs_e2e)
set_tests_properties(mpi_mpich_suite PROPERTIES TIMEOUT 14400)
vs_add_test(mpi_slurm optional SOURCES slurm_test.cpp LIBRARIES vs_e2e)
