file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(verbscope PRIVATE ${sources})

# page.c has the assembler include these.
file(GLOB assets CONFIGURE_DEPENDS page/*)
set_source_files_properties(page.c TARGET_DIRECTORY verbscope PROPERTIES OBJECT_DEPENDS "${assets}"
                            COMPILE_DEFINITIONS VS_PAGE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/page")
