# `cpack -G DEB` and `cpack -G TGZ`. Nothing is stripped: the demos' verdicts cite source lines.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VENDOR "The verbscope project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Permissions.cmake)

if(VERBSCOPE_ANALYSIS_ONLY)
  set(CPACK_PACKAGE_NAME verbscope-analysis)
  set(CPACK_PACKAGE_DESCRIPTION "Only the commands that read a trace, for a machine that runs no jobs.")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS verbscope)
else()
  set(CPACK_PACKAGE_NAME verbscope)
  set(CPACK_PACKAGE_DESCRIPTION "Records the MPI calls and verbs of an unmodified job, joins both ends of
each connection, and names the cause.")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS verbscope-analysis)
  # Programs that it runs: LTTng's daemons, and Hydra for the bundled MPI and the demos.
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" lttng "${LTTNG_CTL_VERSION}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "lttng-tools (>= ${lttng}), lttng-tools (<< ${lttng}.999)")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mpich)
endif()
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)

include(CPack)
