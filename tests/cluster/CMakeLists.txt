# Recording as clusters try it: many hosts, long runs, kills and damage.
vs_add_test_program(marathon SOURCES jobs/marathon.c LIBRARIES vs_mpi)

vs_add_test(cluster_test full SPINS LIBRARIES vs_e2e
            SOURCES damage_test.cpp harm_test.cpp hosts_test.cpp kills_test.cpp ring_test.cpp)
vs_add_test(cluster_two_guests guest SOURCES two_guests_test.cpp LIBRARIES vs_e2e)
vs_add_test(cluster_slurm optional SOURCES slurm_test.cpp LIBRARIES vs_e2e)
