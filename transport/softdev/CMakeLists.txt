# The libraries have a folder to themselves, as it goes on the job's LD_LIBRARY_PATH.
set(folder ${VS_PRIVATE_DIR}/soft)

function(vs_add_drop_in target folder name map)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map} SKIP_BUILD_RPATH ON)
  target_link_libraries(${target} PRIVATE vs_tracepoints Threads::Threads ${CMAKE_DL_LIBS})
  # The adapter's thread and signal handler outlive a dlclose().
  target_link_options(${target} PRIVATE LINKER:-z,defs,-z,now,-z,nodelete
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map})
  # A function's first declaration decides whether it is exported, so api.h must come first.
  target_compile_options(${target} PRIVATE -O2 -include ${CMAKE_CURRENT_SOURCE_DIR}/api.h)
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c)
vs_add_drop_in(soft-ibverbs ${folder} ibverbs libibverbs.map ${sources} ../last_thread.c)
file(GLOB sources CONFIGURE_DEPENDS cm/*.c)
vs_add_drop_in(soft-rdmacm ${folder} rdmacm cm/librdmacm.map ${sources} queue.c)
target_link_libraries(soft-rdmacm PRIVATE soft-ibverbs)
# Only --mlx5 puts this one in the way of the system's.
file(GLOB sources CONFIGURE_DEPENDS mlx5/*.c)
vs_add_drop_in(soft-mlx5 ${folder}/mlx5 mlx5 mlx5/libmlx5.map ${sources} queue.c)
target_link_libraries(soft-mlx5 PRIVATE soft-ibverbs)

add_library(verbscope-node MODULE node/node.c)
set_target_properties(verbscope-node PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
install(TARGETS verbscope-node DESTINATION ${folder})

add_executable(verbscope-fabric setup/format.c setup/spec.c)
target_link_libraries(verbscope-fabric PRIVATE vs_tracepoints Threads::Threads)
vs_install_private(verbscope-fabric)
add_dependencies(verbscope-fabric soft-rdmacm soft-mlx5 verbscope-node)

# What programs look for below ibv_get_sysfs_path().
function(vs_add_sysfs_file entry name text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${folder}/sys/${entry}/${name} CONTENT "${text}\n")
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/sys/${entry}/${name} DESTINATION ${folder}/sys/${entry})
endfunction()

vs_add_sysfs_file(class/infiniband/soft0 board_id verbscope)
vs_add_sysfs_file(devices/mlx5/infiniband/soft0 board_id verbscope)
# UCX 1.13 offers rc_mlx5 only on PCI ids that it knows. These are a ConnectX-5's.
vs_add_sysfs_file(devices/mlx5 vendor 0x15b3)
vs_add_sysfs_file(devices/mlx5 device 0x1017)
