# What is installed beside the programs, and the packages that CPack makes of it all.

set(share ${PROJECT_BINARY_DIR}/share)
set(programs verbscope)
if(NOT VERBSCOPE_ANALYSIS_ONLY)
  list(APPEND programs verbscope-mpirun)
  set(wrappers verbscope-mpicc verbscope-mpicxx verbscope-mpifort)
  install(DIRECTORY ../examples DESTINATION share/verbscope PATTERN CMakeLists.txt EXCLUDE)
endif()
install(DIRECTORY ../docs/ DESTINATION share/doc/verbscope)
# There the README lies among the pages that it links to.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../README.md)
file(READ ../README.md readme)
string(REPLACE "](docs/" "](" readme "${readme}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/README.md "${readme}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/README.md ../LICENSE DESTINATION share/doc/verbscope)

find_program(VS_PYTHON python3 REQUIRED)
set(commands ${programs} ${wrappers})
list(TRANSFORM commands PREPEND ${PROJECT_BINARY_DIR}/bin/)
add_custom_command(OUTPUT ${share}/man/man1/verbscope.1
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
                   COMMAND ${VS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/man_pages.py
                           ${share}/man/man1 ${PROJECT_VERSION} "${CMAKE_CROSSCOMPILING_EMULATOR}"
                           ${commands}
                   DEPENDS man_pages.py ${commands} VERBATIM)
add_custom_target(man-pages ALL DEPENDS ${share}/man/man1/verbscope.1)
add_dependencies(man-pages ${programs})
install(DIRECTORY ${share}/man DESTINATION share)

foreach(program ${programs})
  install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile
        DESTINATION share/verbscope/modulefiles/verbscope RENAME ${PROJECT_VERSION})

# For recording every job. They find their prefix by their place, so the build tree has them there too.
if(NOT VERBSCOPE_ANALYSIS_ONLY)
  foreach(script task-prolog task-epilog)
    configure_file(site/${script} ${share}/verbscope/site/${script} COPYONLY)
    install(PROGRAMS site/${script} DESTINATION share/verbscope/site)
  endforeach()
  set(module verbscope/modulefiles/verbscope-auto)
  configure_file(site/modulefile ${share}/${module}/${PROJECT_VERSION} COPYONLY)
  install(FILES site/modulefile DESTINATION share/${module} RENAME ${PROJECT_VERSION})
endif()

include(Packages.cmake)
