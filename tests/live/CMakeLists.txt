# The ticket as it arrives: a job that hangs now, one in Python, and the verdict in a job's log.
vs_add_test(live_test full LIBRARIES vs_e2e GTest::gmock
            SOURCES attach_test.cpp libraries_test.cpp log_test.cpp python_lines.cpp python_test.cpp)
vs_add_test(live_guest guest SOURCES guest_test.cpp LIBRARIES vs_e2e GTest::gmock)
vs_add_test(live_conda optional SOURCES conda_test.cpp python_lines.cpp LIBRARIES vs_e2e GTest::gmock)
vs_add_test(live_slurm optional SOURCES slurm_test.cpp LIBRARIES vs_e2e GTest::gmock)
