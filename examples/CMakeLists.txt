# The jobs of `verbscope demo`. Unoptimised, so that each call keeps its line and its callers.
file(GLOB classics CONFIGURE_DEPENDS classics/*.c)
foreach(source ${classics})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O0 -g)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VS_PRIVATE_DIR}/demos)
  if(name MATCHES ^mlx5-)
    target_sources(${name} PRIVATE system-mpich.c)
    target_include_directories(${name} PRIVATE
                               $<TARGET_PROPERTY:vs_mpi,INTERFACE_INCLUDE_DIRECTORIES>)
    add_dependencies(${name} mpi-bindings)
    target_compile_options(${name} PRIVATE -fPIE -fplt)
    target_link_options(${name} PRIVATE -pie
                        LINKER:-z,lazy,--unresolved-symbols=ignore-in-object-files)
    target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  else()
    target_link_libraries(${name} PRIVATE vs_mpi ${VERBS_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/../mpi
                          BUILD_WITH_INSTALL_RPATH ON)
  endif()
  install(TARGETS ${name} DESTINATION ${VS_PRIVATE_DIR}/demos)
endforeach()
