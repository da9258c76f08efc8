vs_find_library(OTF2 otf2 3.0)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf) # which libdw needs too

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(VERBSCOPE_ANALYSIS_ONLY)
  list(FILTER sources EXCLUDE REGEX "/inspect/doctor/")
endif()
add_library(vs_inspect STATIC ${sources})
target_link_libraries(vs_inspect PUBLIC vs_analyzers PRIVATE PkgConfig::OTF2 PkgConfig::ZLIB
                      PkgConfig::LIBELF ${CMAKE_DL_LIBS})
vs_sanitize(vs_inspect)

# page.c has the assembler include these.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/report/page)
file(GLOB assets CONFIGURE_DEPENDS ${page}/*)
set_source_files_properties(report/page.c PROPERTIES OBJECT_DEPENDS "${assets}"
                            COMPILE_DEFINITIONS VS_PAGE_DIR="${page}")
