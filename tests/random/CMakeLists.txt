# Random verbs jobs, sound or with one planted fault.
vs_add_test_program(random-job LIBRARIES ${VERBS_LINK_LIBRARIES}
                    SOURCES job.c plan.c objects.c traffic.c faults.c connection_faults.c
                            memory_faults.c queue_faults.c)
vs_add_test(random_test full SOURCES random_test.cpp thinned.c LIBRARIES vs_unit)
add_dependencies(random_test random-job verbscope)
