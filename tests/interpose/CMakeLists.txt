# The mock has the real library's soname, so it lies in a folder of its own.
vs_add_test_program(mock-verbs SHARED SOURCES mock_verbs.c)
set_target_properties(mock-verbs PROPERTIES OUTPUT_NAME ibverbs SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${VS_PROGRAMS_DIR}/mock)
target_link_options(mock-verbs PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/interpose/versions.map)

vs_add_test_program(plain-provider SHARED SOURCES plain_provider.c)
vs_add_test_program(plain-job SOURCES plain_job.c LIBRARIES plain-provider)
target_compile_options(plain-provider PUBLIC -fsanitize=address)
target_link_options(plain-provider PUBLIC -fsanitize=address)

vs_add_test_program(verbs-job SOURCES verbs_job.c LIBRARIES mock-verbs)
vs_add_test_program(random-posts SOURCES random_posts_job.c LIBRARIES mock-verbs)
vs_add_test_program(process-job SOURCES process_job.c LIBRARIES mock-verbs Threads::Threads)
vs_add_test_program(process-plug-in MODULE SOURCES process_job.c LIBRARIES mock-verbs)
vs_add_test_program(unmap-job SOURCES unmap_job.c LIBRARIES mock-verbs ${CMAKE_DL_LIBS})
vs_add_test_program(unmap-job-hardened SOURCES unmap_job.c LIBRARIES mock-verbs ${CMAKE_DL_LIBS})
vs_add_test_program(loader SOURCES loader.c LIBRARIES ${CMAKE_DL_LIBS})
vs_add_test_program(gapped MODULE SOURCES gapped.c)
target_link_options(gapped PRIVATE LINKER:-z,max-page-size=0x400000,-z,noseparate-code)
vs_add_test_program(verbs-tool MODULE SOURCES verbs_tool.c LIBRARIES ${CMAKE_DL_LIBS})

foreach(job verbs-job process-job unmap-job unmap-job-hardened)
  target_compile_options(${job} PRIVATE -g -O0)
endforeach()
target_link_options(unmap-job PRIVATE LINKER:-z,lazy)
target_compile_options(unmap-job-hardened PRIVATE -fno-plt)
target_link_options(unmap-job-hardened PRIVATE LINKER:-z,now,-z,relro)

add_library(vs_recorded STATIC recorded.cpp)
target_link_libraries(vs_recorded PUBLIC vs_harness)
add_dependencies(vs_recorded verbs-job process-job process-plug-in unmap-job unmap-job-hardened
                 gapped loader plain-job random-posts verbs-tool)

vs_add_test(interpose_test quick SOURCES loading_test.cpp plain_test.cpp verbs_test.cpp
            LIBRARIES vs_recorded)
vs_add_test(interpose_full_test full
            SOURCES mpi_test.cpp names_test.cpp process_test.cpp types_test.cpp unmap_test.cpp
            LIBRARIES vs_recorded)
vs_add_test(interpose_requests_test full SOURCES requests_test.cpp LIBRARIES vs_recorded)
vs_add_test(interpose_sanitized_test full SOURCES sanitized_test.cpp LIBRARIES vs_recorded)
foreach(preload verbscope-preload-asan verbscope-preload-tsan)
  if(TARGET ${preload})
    add_dependencies(interpose_sanitized_test ${preload})
  endif()
endforeach()
vs_add_test(interpose_conda_test optional SOURCES mpi_test.cpp types_test.cpp LIBRARIES vs_recorded)
target_compile_definitions(interpose_conda_test PRIVATE VS_CONDA_STACKS)
