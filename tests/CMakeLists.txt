enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# Optimising Google Test's macros would take longer than running them.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O0;-g1>")
find_package(GTest REQUIRED)
include(GoogleTest)

set(VS_SKIPPED 77)
set(VS_PROGRAMS_DIR ${PROJECT_BINARY_DIR}/programs)
file(MAKE_DIRECTORY ${VS_PROGRAMS_DIR})

add_library(vs_harness STATIC harness/command.c harness/harness.cpp harness/json.cpp
            harness/main.cpp harness/places.c)
target_compile_definitions(vs_harness PUBLIC VS_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           VS_BUILD_DIR="${PROJECT_BINARY_DIR}" VS_SKIPPED=${VS_SKIPPED})
target_link_libraries(vs_harness PUBLIC GTest::gtest PkgConfig::JANSSON vs_format)

# vs_add_test(NAME quick|full|guest|optional SOURCES file... [LIBRARIES target...]
#             [ALONE pattern...] [FIRST pattern...])
#
# A Google Test program. Its CTest label is FOLDER-TIER, such as unit-quick. Each test of the first
# two tiers is a CTest test; a program of the others is a single one, so that its tests can share a
# boot. It is built with the sanitizers when VERBSCOPE_SANITIZE is on.
#
# Tests of the first two tiers run side by side, but for those whose names begin with a pattern of
# ALONE. Those of FIRST take so long that they start before the others, and get more time.
function(vs_add_test name tier)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES;ALONE;FIRST")
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE vs_harness ${arg_LIBRARIES})
  vs_sanitize(${name})
  if(NOT TARGET ${folder}-tests)
    add_custom_target(${folder}-tests)
  endif()
  add_dependencies(${folder}-tests ${name})

  set(properties LABELS ${folder}-${tier} TIMEOUT 1200 SKIP_RETURN_CODE ${VS_SKIPPED})
  if(tier STREQUAL optional)
    list(APPEND properties ENVIRONMENT VERBSCOPE_NO_SKIPS=0)
  endif()
  if(tier MATCHES "^(quick|full)$")
    gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 120 EXTRA_ARGS --beside-others
                         PROPERTIES ${properties})
    if(arg_ALONE OR arg_FIRST)
      set(schedule ${CMAKE_CURRENT_BINARY_DIR}/${name}_schedule.cmake)
      configure_file(${PROJECT_SOURCE_DIR}/cmake/Schedule.cmake.in ${schedule} @ONLY)
      set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${schedule})
    endif()
  elseif(tier MATCHES "^(guest|optional)$")
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ${properties} RUN_SERIAL ON)
  else()
    message(FATAL_ERROR "${name}: no such tier: ${tier}")
  endif()
endfunction()

# vs_add_test_program(NAME [MODULE|SHARED] SOURCES file... [LIBRARIES target...])
#
# Something that tests run or load. It is put in the build tree's programs/, which is on their PATH.
# MPI programs are compiled by the tests themselves, once for each stack.
function(vs_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "MODULE;SHARED" "" "SOURCES;LIBRARIES")
  if(arg_MODULE)
    add_library(${name} MODULE ${arg_SOURCES})
  elseif(arg_SHARED)
    add_library(${name} SHARED ${arg_SOURCES})
  else()
    add_executable(${name} ${arg_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default BUILD_RPATH_USE_ORIGIN ON
                        RUNTIME_OUTPUT_DIRECTORY ${VS_PROGRAMS_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${VS_PROGRAMS_DIR})
endfunction()

foreach(folder harness structure unit interpose record softdev mpi e2e cluster journal harm random bench
        stats report export doctor install ucx libfabric mlx5 nccl live)
  add_subdirectory(${folder})
endforeach()
