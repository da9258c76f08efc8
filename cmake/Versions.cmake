# Refuses what cannot work, and names it. pkg_check_modules(REQUIRED) says only that something is missing.

function(vs_refuse problem)
  message(FATAL_ERROR "${problem} See \"Supported versions\" in docs/install.md.")
endfunction()

# vs_find_library(PREFIX MODULE OLDEST) gives PkgConfig::PREFIX and pkg_check_modules' variables.
function(vs_find_library prefix module oldest)
  pkg_check_modules(${prefix} IMPORTED_TARGET ${module}>=${oldest})
  if(${prefix}_FOUND)
    return()
  endif()
  pkg_check_modules(TOO_OLD QUIET ${module})
  set(is_there ${TOO_OLD_FOUND})
  unset(TOO_OLD_FOUND CACHE)
  if(is_there)
    vs_refuse("${module} ${TOO_OLD_VERSION} is too old: ${oldest} or later is needed.")
  endif()
  vs_refuse("pkg-config does not find ${module}: ${oldest} or later is needed.")
endfunction()

# LTTng's tracer speaks only to the daemon of its own release, which VS_LTTNG_RELEASE names.
function(vs_find_lttng)
  vs_find_library(LTTNG_UST lttng-ust 2.13)
  vs_find_library(LTTNG_CTL lttng-ctl 2.13)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" tracer "${LTTNG_UST_VERSION}")
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" tools "${LTTNG_CTL_VERSION}")
  if(NOT tracer STREQUAL tools)
    unset(LTTNG_UST_FOUND CACHE)
    unset(LTTNG_CTL_FOUND CACHE)
    vs_refuse("lttng-ust ${LTTNG_UST_VERSION} does not work with lttng-tools ${LTTNG_CTL_VERSION}: \
their first two numbers must agree.")
  endif()
  set_property(TARGET PkgConfig::LTTNG_CTL APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
               VS_LTTNG_RELEASE="${tools}")
endfunction()

function(vs_find_python oldest)
  find_program(VS_PYTHON python3 REQUIRED)
  execute_process(COMMAND ${VS_PYTHON} --version OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "[0-9.]+" version "${answer}")
  if(version VERSION_LESS oldest)
    vs_refuse("Python ${version} is too old: name ${oldest} or later with -DVS_PYTHON=PATH.")
  endif()
endfunction()
