# Builds for AArch64 on another machine, with Debian's cross compilers:
#
#   cmake -B build --toolchain cmake/aarch64-linux-gnu.cmake -DCMAKE_SYSROOT=DIR
#
# DIR holds the libraries for AArch64. What the build has to run, it runs under QEMU.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
if(NOT IS_ABSOLUTE "${CMAKE_SYSROOT}")
  message(FATAL_ERROR "Set CMAKE_SYSROOT to the full path of a folder with the libraries for AArch64")
endif()

set(VS_TOOL_PREFIX aarch64-linux-gnu-)
set(CMAKE_C_COMPILER ${VS_TOOL_PREFIX}gcc CACHE FILEPATH "C compiler")
set(CMAKE_CXX_COMPILER ${VS_TOOL_PREFIX}g++ CACHE FILEPATH "C++ compiler")
find_program(VS_QEMU NAMES qemu-aarch64-static qemu-aarch64 REQUIRED)
set(CMAKE_CROSSCOMPILING_EMULATOR ${VS_QEMU} -L ${CMAKE_SYSROOT} CACHE STRING "Runs what is built")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
