file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(verbscope PRIVATE ${sources})
