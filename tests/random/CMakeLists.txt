# Random jobs, sound or with planted faults.
add_library(vs_random STATIC dice.c plan.c objects.c steps.c traffic.c faults.c connection_faults.c
            memory_faults.c queue_faults.c)
target_link_libraries(vs_random PUBLIC ${VERBS_LINK_LIBRARIES})
vs_add_test_program(random-job SOURCES job.c LIBRARIES vs_random)
vs_add_test_program(random-mpi-job SOURCES mpi_job.c mpi_team.c mpi_faults.c
                    LIBRARIES vs_random vs_mpi)
vs_add_test(random_test full SOURCES random_test.cpp conditions.c LIBRARIES vs_unit
            ALONE RandomJobs.EachFaultIsNamed RandomJobs.AreJudgedRightly)
add_dependencies(random_test random-job random-mpi-job verbscope verbscope-mpirun)
