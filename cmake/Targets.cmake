# What all targets share. The build tree has the shape of an installed one, so both run alike.

set(VS_PRIVATE_DIR lib/verbscope)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
include_directories(SYSTEM ${UTHASH_INCLUDE_DIR} ${VERBS_INCLUDE_DIRS})
add_compile_definitions(_GNU_SOURCE VS_VERSION="${PROJECT_VERSION}"
                        VS_PRIVATE_DIR="${VS_PRIVATE_DIR}")
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wformat=2 -Wno-format-truncation
                    "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes>")
if(VERBSCOPE_WERROR)
  add_compile_options(-Werror)
endif()

# Libraries from a user's own prefix are found again after installing. As a RUNPATH, which gives way
# to LD_LIBRARY_PATH and so to the software device.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_link_options(LINKER:--enable-new-dtags)

# For code that is loaded into other people's processes. Always optimised, because hooks rely on
# tail calls; and ready to be unwound, because MPI error handlers may throw.
function(vs_runs_inside_jobs target)
  target_compile_options(${target} PRIVATE -O2 -fexceptions)
  # Packing an event's fields into vectors takes more instructions than storing them.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  # Newer headers compute verbs_get_ctx() in integers, where GCC sees an access near address 0.
  if(VERBS_libibverbs_VERSION VERSION_GREATER_EQUAL 1.14.45)
    target_compile_options(${target} PRIVATE -Wno-array-bounds)
  endif()
endfunction()

# For everything else.
function(vs_sanitize target)
  if(VERBSCOPE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

function(vs_install_private target)
  set_target_properties(${target} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VS_PRIVATE_DIR}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VS_PRIVATE_DIR})
  install(TARGETS ${target} DESTINATION ${VS_PRIVATE_DIR})
endfunction()
