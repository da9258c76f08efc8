# Tests of the whole product, on real MPI libraries and real verbs.
add_library(vs_e2e STATIC batch.cpp expect.cpp)
target_link_libraries(vs_e2e PUBLIC vs_harness)
target_compile_definitions(vs_e2e PUBLIC VS_CMAKE="${CMAKE_COMMAND}")

vs_add_test(e2e_first_steps quick SOURCES first_steps_test.cpp LIBRARIES vs_e2e)
vs_add_test(e2e_verdict_text quick SOURCES verdict_text_test.cpp LIBRARIES vs_e2e)
vs_add_test(e2e_mpi_cases full SOURCES mpi_cases_test.cpp LIBRARIES vs_e2e
            FIRST Debian/MpiCases)
vs_add_test(e2e_variables full SOURCES variables_test.cpp)
vs_add_test(e2e_soft_roce_tools guest SOURCES soft_roce_tools_test.cpp LIBRARIES vs_e2e)
vs_add_test(e2e_soft_roce_mpi guest SOURCES soft_roce_mpi_test.cpp LIBRARIES vs_e2e)
vs_add_test(e2e_soft_roce_cases guest SOURCES soft_roce_cases_test.cpp LIBRARIES vs_e2e)
vs_add_test(e2e_conda_stacks optional SOURCES conda_stacks_test.cpp LIBRARIES vs_e2e)
