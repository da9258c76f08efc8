file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(verbscope PRIVATE ${sources})
target_link_libraries(verbscope PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(${PROJECT_SOURCE_DIR}/transport/gather ${PROJECT_BINARY_DIR}/transport/gather)
add_dependencies(verbscope verbscope-gather)
