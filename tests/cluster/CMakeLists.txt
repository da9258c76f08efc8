# Recording as clusters try it: many hosts, long runs, kills and damage.
vs_add_test_program(marathon SOURCES jobs/marathon.c LIBRARIES vs_mpi)

vs_add_test(cluster_crowd quick SOURCES crowd.c crowd_test.cpp LIBRARIES vs_record)
target_link_options(cluster_crowd PRIVATE
                    LINKER:--wrap=clock_gettime,--wrap=vs_is_tracing,--wrap=vs_emit,--wrap=vs_take_survey
                    LINKER:--wrap=vs_load_sealed,--wrap=vs_store_sealed,--wrap=vs_list_heartbeats)
vs_add_test(cluster_test full LIBRARIES vs_e2e FIRST DamagedPacket.IsAllThatABadHeader
            ALONE Kills.ASchedulersSigterm
            SOURCES damage_test.cpp harm_test.cpp hosts_test.cpp kills_test.cpp ring_test.cpp)
vs_add_test(cluster_two_guests guest SOURCES two_guests_test.cpp LIBRARIES vs_e2e)
vs_add_test(cluster_slurm optional SOURCES slurm_test.cpp LIBRARIES vs_e2e)

vs_add_test_program(quitter SOURCES jobs/quitter.c LIBRARIES vs_mpi)
vs_add_test(cluster_auto full SOURCES auto_test.cpp LIBRARIES vs_e2e)
vs_add_test(cluster_auto_slurm optional SOURCES auto_slurm_test.cpp LIBRARIES vs_e2e)
