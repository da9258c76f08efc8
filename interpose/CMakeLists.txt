file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
add_library(verbscope-preload MODULE ${sources})
target_link_libraries(verbscope-preload PRIVATE vs_journal vs_python Threads::Threads ${CMAKE_DL_LIBS})
# It needs the C library alone: the system's libgcc_s would displace a newer one that the job brings.
target_link_options(verbscope-preload PRIVATE -static-libgcc LINKER:-z,defs,-z,now,-z,nodelete)
# These run before the C library can be called, so their loops must not be turned into calls.
set_source_files_properties(exports/early.c exports/names.c exports/tables.c exports/weak.c
                            PROPERTIES COMPILE_OPTIONS -ffreestanding)
# It reads its own hash table, and writes its symbols' versions. Some systems refuse that on a page
# that also holds code.
target_link_options(verbscope-preload PRIVATE LINKER:--hash-style=gnu)
include(CheckLinkerFlag)
check_linker_flag(C LINKER:-z,separate-code VS_LINKER_SEPARATES_CODE)
if(VS_LINKER_SEPARATES_CODE)
  target_link_options(verbscope-preload PRIVATE LINKER:-z,separate-code)
endif()
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_link_options(verbscope-preload PRIVATE LINKER:--version-script=${versions})
set_target_properties(verbscope-preload PROPERTIES LINK_DEPENDS ${versions})
add_dependencies(verbscope-preload verbscope-provider)
vs_runs_inside_jobs(verbscope-preload)
vs_install_private(verbscope-preload)

if(VERBSCOPE_TESTS)
  include(${PROJECT_SOURCE_DIR}/cmake/SanitizedPreload.cmake)
  vs_add_sanitized_preload(asan -fsanitize=address,undefined -fno-sanitize-recover=all)
  # TSan ignores fences, and GCC warns of each.
  vs_add_sanitized_preload(tsan -fsanitize=thread -Wno-tsan)
  # The loader runs these before a sanitizer has started, and the sanitizer as it starts.
  set_property(SOURCE exports/early.c exports/loading.c exports/lookups.c exports/names.c
               exports/tables.c exports/weak.c libc.c nccl/loading.c APPEND PROPERTY COMPILE_OPTIONS
               -fno-sanitize=all)
endif()
