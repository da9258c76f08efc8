file(GLOB boot CONFIGURE_DEPENDS ../boot/*.c)
pkg_check_modules(PMIX REQUIRED pmix) # its headers only
add_executable(verbscope-gather gather.c ${boot})
target_include_directories(verbscope-gather SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})
target_link_libraries(verbscope-gather PRIVATE vs_tracepoints ${CMAKE_DL_LIBS})
vs_install_private(verbscope-gather)
