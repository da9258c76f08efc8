# The ticket as it arrives: a job that hangs now, one in Python, and the verdict in a job's log.
vs_add_test(live_test full LIBRARIES vs_e2e GTest::gmock
            SOURCES attach_test.cpp libraries_test.cpp log_test.cpp python_lines.cpp python_test.cpp)
vs_add_test(live_guest guest SOURCES guest_test.cpp LIBRARIES vs_e2e GTest::gmock)
vs_add_test(live_conda optional SOURCES conda_test.cpp python_lines.cpp LIBRARIES vs_e2e GTest::gmock)
vs_add_test(live_slurm optional SOURCES slurm_test.cpp LIBRARIES vs_e2e GTest::gmock)

vs_add_test_program(machine-checks SOURCES machine_checks.c ${PROJECT_SOURCE_DIR}/interpose/walk.c
                    LIBRARIES vs_record PkgConfig::LIBDW)
target_link_options(machine-checks PRIVATE -static-libgcc)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_compile_options(machine-checks PRIVATE -mbranch-protection=standard)
endif()
add_dependencies(live-tests machine-checks)
add_test(NAME live_machine COMMAND machine-checks)
set_tests_properties(live_machine PROPERTIES LABELS live-quick TIMEOUT 1200)
