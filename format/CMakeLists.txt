add_library(vs_format STATIC documents.c heartbeat.c identity.c layout.c sums.c)
target_link_libraries(vs_format PUBLIC vs_tracepoints PkgConfig::JANSSON PRIVATE PkgConfig::ZLIB)
