add_subdirectory(softdev)
add_subdirectory(gather)

# The bundled MPI has a folder to itself, as that goes on a job's LD_LIBRARY_PATH.
set(folder ${VS_PRIVATE_DIR}/mpi)
set(built ${PROJECT_BINARY_DIR}/${folder})
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
find_program(VS_PYTHON python3 REQUIRED)
find_program(VS_GFORTRAN ${VS_TOOL_PREFIX}gfortran)
pkg_check_modules(PMIX REQUIRED pmix) # its headers; it is loaded only under a launcher that has it

file(GLOB table CONFIGURE_DEPENDS api/*.py api/*.txt api/*.in)
add_custom_command(OUTPUT ${built}/include/mpi.h ${built}/include/mpif.h ${generated}/workers.h
                          ${generated}/entries.c ${generated}/glue.c ${generated}/modules.f90
                          ${built}/include/abi/mpi.h ${generated}/abi/entries.c
                   COMMAND ${VS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/api/generate.py
                           ${built}/include ${generated}
                   DEPENDS ${table})
add_custom_target(mpi-bindings DEPENDS ${built}/include/mpi.h)
install(DIRECTORY ${built}/include DESTINATION ${folder})

function(vs_add_mpi_library target name)
  add_library(${target} SHARED ${ARGN})
  add_dependencies(${target} mpi-bindings)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${built}
                        INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(${target} PRIVATE LINKER:-z,defs,-z,nodelete)
  vs_runs_inside_jobs(${target})
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS boot/*.c rdma/*.c)
add_library(vs_mpi_net OBJECT ${sources} last_thread.c)
set_target_properties(vs_mpi_net PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(vs_mpi_net SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})
target_link_libraries(vs_mpi_net PUBLIC vs_tracepoints ${VERBS_LINK_LIBRARIES} Threads::Threads
                      ${CMAKE_DL_LIBS})
vs_runs_inside_jobs(vs_mpi_net)

# The same sources make both ABIs, each with its own mpi.h.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS mpi/*.c)
vs_add_mpi_library(vs_mpi mpi_verbscope ${sources} ${generated}/entries.c)
vs_add_mpi_library(vs_mpi_abi mpi_abi ${sources} ${generated}/abi/entries.c)
set_target_properties(vs_mpi_abi PROPERTIES SOVERSION 1 EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(vs_mpi PUBLIC ${built}/include)
target_include_directories(vs_mpi_abi PUBLIC ${built}/include/abi)
set_source_files_properties(mpi/types/predefined.c PROPERTIES COMPILE_OPTIONS -O3) # vectors
foreach(target vs_mpi vs_mpi_abi)
  target_compile_definitions(${target} PRIVATE VERBSCOPE_MPI_INSIDE)
  target_link_libraries(${target} PRIVATE vs_mpi_net)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS fortran/*.c)
if(VS_GFORTRAN)
  add_custom_command(OUTPUT ${generated}/modules.o
                     COMMAND ${VS_GFORTRAN} -c -O2 -fPIC -I${built}/include -J${built}/include
                             ${generated}/modules.f90 -o ${generated}/modules.o
                     DEPENDS ${generated}/modules.f90)
  list(APPEND sources ${generated}/modules.o)
else()
  message(WARNING "No gfortran: the bundled MPI will have mpif.h, but not the modules")
endif()
vs_add_mpi_library(vs_mpi_fortran mpi_verbscope_fortran ${sources} ${generated}/glue.c)
target_link_libraries(vs_mpi_fortran PUBLIC vs_mpi)
set_source_files_properties(${generated}/glue.c PROPERTIES COMPILE_OPTIONS "-O1;-g1")

# The names that MPICH's relatives link. Each is empty, and only needs the library. So preloading
# one overrides a program's RPATH, and yet a profiling tool that the program links comes first.
file(CONFIGURE OUTPUT ${generated}/empty.c CONTENT "typedef int nothing;\n")
foreach(name mpi.so.12 mpich.so.12 mpi.so.0 mpicxx.so.12 mpichcxx.so.12 mpicxx.so.0
             mpifort.so.12 mpichfort.so.12 mpifort.so.0)
  vs_add_mpi_library(alias-${name} ${name} ${generated}/empty.c)
  set_target_properties(alias-${name} PROPERTIES SUFFIX "")
  target_link_options(alias-${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(alias-${name} PRIVATE vs_mpi)
  if(name MATCHES fort)
    target_link_libraries(alias-${name} PRIVATE vs_mpi_fortran)
  endif()
  list(APPEND aliases "\"lib${name}\"")
  list(APPEND alias_targets alias-${name})
endforeach()
list(JOIN aliases "," aliases)

add_executable(verbscope-mpirun tools/mpirun.c tools/programs.c)
target_compile_definitions(verbscope-mpirun PRIVATE VS_MPI_ALIASES=${aliases})
target_link_libraries(verbscope-mpirun PRIVATE vs_tracepoints ${CMAKE_DL_LIBS})
add_dependencies(verbscope-mpirun verbscope vs_mpi_abi ${alias_targets})
set_target_properties(verbscope-mpirun PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS verbscope-mpirun DESTINATION bin)

foreach(wrapper mpicc mpicxx mpifort)
  configure_file(tools/compile ${PROJECT_BINARY_DIR}/bin/verbscope-${wrapper} COPYONLY)
  install(PROGRAMS tools/compile DESTINATION bin RENAME verbscope-${wrapper})
endforeach()
