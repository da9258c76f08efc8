# The command's manners, and what is installed. None of these builds the project; `afresh` does.
vs_add_test(install_manners quick SOURCES help_test.cpp manners_test.cpp)
vs_add_test(install_lines quick SOURCES lines_test.cpp LIBRARIES PkgConfig::ZLIB)
vs_add_test(install_packages full SOURCES packages_test.cpp)
target_compile_definitions(install_packages PRIVATE VS_CMAKE="${CMAKE_COMMAND}"
                           VS_CPACK="${CMAKE_CPACK_COMMAND}")
add_dependencies(install-tests man-pages verbscope-preload)

add_test(NAME install_other_glibc
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/other-glibc ${PROJECT_BINARY_DIR})
set_tests_properties(install_other_glibc PROPERTIES LABELS install-optional TIMEOUT 3600
                     SKIP_RETURN_CODE ${VS_SKIPPED} RUN_SERIAL ON)

vs_add_test(install_versions quick SOURCES versions_test.cpp)
target_compile_definitions(install_versions PRIVATE VS_CMAKE="${CMAKE_COMMAND}")
foreach(release bookworm trixie)
  add_test(NAME install_debian_${release} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debian ${release})
  set_tests_properties(install_debian_${release} PROPERTIES LABELS install-optional TIMEOUT 7200
                       SKIP_RETURN_CODE ${VS_SKIPPED} RUN_SERIAL ON)
endforeach()
foreach(release bullseye bookworm trixie)
  add_test(NAME install_bare_${release} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bare ${release})
  set_tests_properties(install_bare_${release} PROPERTIES LABELS install-optional TIMEOUT 7200
                       SKIP_RETURN_CODE ${VS_SKIPPED} RUN_SERIAL ON)
endforeach()

add_test(NAME install_oldest_glibc COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/oldest-glibc)
set_tests_properties(install_oldest_glibc PROPERTIES LABELS install-optional TIMEOUT 7200
                     SKIP_RETURN_CODE ${VS_SKIPPED} RUN_SERIAL ON DEPENDS install_bare_bullseye)

add_test(NAME install_aarch64 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/aarch64 ${PROJECT_BINARY_DIR})
set_tests_properties(install_aarch64 PROPERTIES LABELS install-optional TIMEOUT 7200
                     SKIP_RETURN_CODE ${VS_SKIPPED} RUN_SERIAL ON)

add_test(NAME install_conda COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conda)
set_tests_properties(install_conda PROPERTIES LABELS install-optional TIMEOUT 1200
                     SKIP_RETURN_CODE ${VS_SKIPPED} RUN_SERIAL ON)
