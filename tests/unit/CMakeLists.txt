# The model and the analyzers, on scripted events; and the reading of recorded traces.
add_library(vs_unit STATIC draft.c script.c shuffle.c job.cpp verbs_job.cpp)
target_link_libraries(vs_unit PUBLIC vs_harness vs_inspect)
vs_sanitize(vs_unit)

vs_add_test(unit_analysis quick LIBRARIES vs_unit
            SOURCES connections_test.cpp endings_test.cpp
                    properties_test.cpp verbs_test.cpp cm_test.cpp clocks_test.cpp
                    verbs_reuse_test.cpp verdicts_test.cpp)
file(GLOB mpi_tests CONFIGURE_DEPENDS mpi/*_test.cpp)
vs_add_test(unit_mpi quick LIBRARIES vs_unit SOURCES ${mpi_tests})
vs_add_test(unit_gates quick LIBRARIES vs_unit SOURCES failures.cpp gates_test.cpp)
vs_add_test(unit_traces quick SOURCES traces_test.cpp)
add_dependencies(unit_traces verbscope)
vs_add_test(unit_releases quick SOURCES modules_test.cpp releases_test.cpp LIBRARIES vs_replay)
add_dependencies(unit_releases verbscope)

vs_add_test_program(forged-script SOURCES draft.c forged_script.c LIBRARIES vs_forge)
vs_add_test(unit_parts quick SOURCES parts_test.cpp)
add_dependencies(unit_parts verbscope verbscope-preload forged-script)
vs_add_test(unit_sessions full SOURCES sessions_test.cpp)
add_dependencies(unit_sessions verbscope verbscope-mpirun verbscope-preload marathon)
vs_add_test(unit_sums quick SOURCES sums_test.cpp LIBRARIES vs_format)
vs_add_test(unit_base quick SOURCES base_test.cpp LIBRARIES vs_containers)
