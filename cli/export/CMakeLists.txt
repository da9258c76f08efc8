pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET GLOBAL otf2>=3.0)

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(verbscope PRIVATE ${sources})
target_link_libraries(verbscope PRIVATE PkgConfig::OTF2 PkgConfig::ZLIB)
