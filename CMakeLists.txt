cmake_minimum_required(VERSION 3.20)
project(verbscope VERSION 0.1.0 LANGUAGES C)

option(VERBSCOPE_TESTS "Build the tests (needs Google Test)" OFF)
option(VERBSCOPE_WERROR "Treat warnings as errors" OFF)
option(VERBSCOPE_SANITIZE "Build the analysis and its tests with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(VERBS REQUIRED libibverbs librdmacm) # only the bundled MPI links them
pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust>=2.13)
pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)

include(cmake/Targets.cmake)

add_subdirectory(tracepoints)
add_subdirectory(interpose)
add_subdirectory(transport)
add_subdirectory(record)
add_subdirectory(replay)
add_subdirectory(analyzers)
add_subdirectory(cli)

install(DIRECTORY docs/ DESTINATION share/doc/verbscope)
install(DIRECTORY examples DESTINATION share/verbscope)
install(FILES LICENSE README.md DESTINATION share/doc/verbscope)

if(VERBSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
