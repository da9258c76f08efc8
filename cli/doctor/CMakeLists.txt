file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(verbscope PRIVATE ${sources})
target_link_libraries(verbscope PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(verbscope verbscope-gather)
