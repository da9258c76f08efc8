# Builds of the preload under sanitizers, for tests/interpose/sanitized_test.cpp.

include(CheckLinkerFlag)

# vs_add_sanitized_preload(RUNTIME FLAG...)
#
# Builds sanitized/RUNTIME/libverbscope-preload.so, with the code of the libraries that it links,
# and puts a link to the sanitizer's runtime beside it. Nothing is built if the compiler lacks that.
function(vs_add_sanitized_preload runtime)
  set(target verbscope-preload-${runtime})
  set(folder ${PROJECT_BINARY_DIR}/sanitized/${runtime})

  check_linker_flag(C "${ARGN}" VS_LINKS_${runtime})
  # Clang leaves the runtime to the program, and the jobs that the tests run have none.
  if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR NOT VS_LINKS_${runtime})
    return()
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${runtime}.so
                  OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${library} ${folder}/runtime.so SYMBOLIC)

  add_library(${target} MODULE)
  foreach(part verbscope-preload vs_journal vs_python vs_tracepoints vs_base)
    get_target_property(sources ${part} SOURCES)
    get_target_property(directory ${part} SOURCE_DIR)
    list(TRANSFORM sources PREPEND ${directory}/)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
  vs_runs_inside_jobs(${target})
  target_compile_options(${target} PRIVATE ${ARGN} -g1)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE $<TARGET_PROPERTY:verbscope-preload,LINK_OPTIONS> ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME verbscope-preload
                        LIBRARY_OUTPUT_DIRECTORY ${folder} EXPORT_COMPILE_COMMANDS OFF
                        LINK_DEPENDS $<TARGET_PROPERTY:verbscope-preload,LINK_DEPENDS>)
endfunction()
