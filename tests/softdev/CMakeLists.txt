# The programs link the system's verbs, as a user's would.
set(verbs ${VERBS_LINK_LIBRARIES} Threads::Threads)
file(GLOB probes CONFIGURE_DEPENDS conformance/*.c)
vs_add_test_program(soft-conformance SOURCES ${probes} LIBRARIES ${verbs})
file(GLOB probes CONFIGURE_DEPENDS mlx5/*.c)
vs_add_test_program(soft-mlx5-probes LIBRARIES mlx5 ${verbs}
                    SOURCES ${probes} conformance/ends.c conformance/main.c conformance/outcome.c)
vs_add_test_program(soft-ring SOURCES jobs/ring.c jobs/ring_rank.c LIBRARIES ${verbs})
vs_add_test_program(soft-idle SOURCES jobs/idle.c LIBRARIES ${verbs})
vs_add_test_program(soft-names SOURCES jobs/names.c LIBRARIES ${verbs})
vs_add_test_program(confined SOURCES jobs/confined.c)
vs_add_test_program(announce MODULE SOURCES jobs/announce.c LIBRARIES ${CMAKE_DL_LIBS})
configure_file(jobs/pair ${VS_PROGRAMS_DIR}/soft-pair COPYONLY)

vs_add_test(softdev_test quick SOURCES command_test.cpp conformance_test.cpp mlx5_test.cpp
            LIBRARIES vs_e2e)
vs_add_test(softdev_full_test full
            SOURCES cases_test.cpp faults_test.cpp mpi_test.cpp scale_test.cpp stock_test.cpp
            LIBRARIES vs_e2e ALONE Fault Ring.Of320 VerbsCases.GetTheirVerdicts Waiting)
vs_add_test(softdev_rc_mlx5 full SOURCES rc_mlx5_test.cpp LIBRARIES vs_e2e
            ALONE Devx/RcMlx5.OutlastsPassingFaults)
vs_add_test(softdev_soft_roce guest SOURCES soft_roce_test.cpp LIBRARIES vs_e2e)
vs_add_test(softdev_conda optional SOURCES conda_test.cpp LIBRARIES vs_e2e)
