vs_add_test_program(fi-sound SOURCES jobs/sound.c jobs/pair.c LIBRARIES fabric Threads::Threads)
vs_add_test_program(fi-faulty SOURCES jobs/faulty.c jobs/pair.c LIBRARIES fabric)
# A tail call would take the faulty line out of the stack.
target_compile_options(fi-faulty PRIVATE -fno-optimize-sibling-calls)

# The mock has the real library's soname, so it lies in a folder of its own.
vs_add_test_program(mock-fabric SHARED SOURCES mock.c)
set_target_properties(mock-fabric PROPERTIES OUTPUT_NAME fabric SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${VS_PROGRAMS_DIR}/mock-fabric)
target_link_options(mock-fabric PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/mock.map)
vs_add_test_program(fi-on-mock SOURCES jobs/on_mock.c LIBRARIES mock-fabric ${CMAKE_DL_LIBS})

add_library(vs_libfabric_traffic STATIC traffic.cpp)
target_link_libraries(vs_libfabric_traffic PUBLIC vs_e2e)
add_dependencies(vs_libfabric_traffic fi-sound fi-faulty fi-on-mock)
vs_add_test(libfabric_mock quick SOURCES mock_test.cpp LIBRARIES vs_libfabric_traffic)
# These yield while they wait.
vs_add_test(libfabric_programs full SOURCES faults_test.cpp sound_test.cpp
            LIBRARIES vs_libfabric_traffic)
vs_add_test(libfabric_mpi full SOURCES mpi_test.cpp LIBRARIES vs_libfabric_traffic)
vs_add_test(libfabric_soft_roce optional SOURCES soft_roce_test.cpp LIBRARIES vs_libfabric_traffic)
vs_add_test(libfabric_conda optional SOURCES conda_test.cpp LIBRARIES vs_libfabric_traffic)
vs_add_test(libfabric_failures optional SOURCES faults_test.cpp LIBRARIES vs_libfabric_traffic)
target_compile_definitions(libfabric_failures PRIVATE VS_EVERY_FAILURE)
