# Recording as clusters try it: many hosts, long runs, kills and damage.
vs_add_test_program(marathon SOURCES jobs/marathon.c LIBRARIES vs_mpi)
