# A project of its own, which `run` builds with clang. Each NAME_fuzz.c is the target NAME.
cmake_minimum_required(VERSION 3.20)
project(verbscope-fuzz LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
cmake_path(SET top NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET babeltrace2 libarchive libdw jansson zlib)

include_directories(${top})
add_compile_definitions(_GNU_SOURCE VS_VERSION="0" VS_PRIVATE_DIR="lib/verbscope")
# Not optimised, as that takes far longer than the short run.
add_compile_options(-O0 -gline-tables-only -Wall -Wextra -Wno-unused-parameter
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# A target takes from this archive only what it neither includes nor defines itself.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${top}/base/*.c ${top}/format/*.c ${top}/journal/*.c
     ${top}/tracepoints/*.c ${top}/replay/*.c ${top}/analyzers/*.c ${top}/inspect/timeline/*.c
     ${top}/inspect/verdict/*.c)
list(FILTER sources EXCLUDE REGEX "/tracepoints/provider\\.c$")
foreach(name cli/input inspect/output inspect/progress record/support record/lttng/recovery
             record/lttng/scratch)
  list(APPEND sources ${top}/${name}.c)
endforeach()
add_library(product STATIC ${sources})
target_link_libraries(product PUBLIC PkgConfig::LIBRARIES m stdc++)

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *_fuzz.c)
foreach(file ${targets})
  string(REPLACE _fuzz.c "" name ${file})
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE product)
endforeach()
