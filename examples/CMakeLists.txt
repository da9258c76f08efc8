# The jobs of `verbscope demo`. Unoptimised, so that each call keeps its line and its callers.
file(GLOB classics CONFIGURE_DEPENDS classics/*.c)
foreach(source ${classics})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O0 -g)
  target_link_libraries(${name} PRIVATE vs_mpi ${VERBS_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default
                        INSTALL_RPATH $ORIGIN/../mpi BUILD_WITH_INSTALL_RPATH ON
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${VS_PRIVATE_DIR}/demos)
  install(TARGETS ${name} DESTINATION ${VS_PRIVATE_DIR}/demos)
endforeach()
