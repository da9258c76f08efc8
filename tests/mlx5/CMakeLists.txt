# Tests of the mlx5 layer.
set(decoders commands.c copying.c cq_ring.c send_ring.c)
list(TRANSFORM decoders PREPEND ${PROJECT_SOURCE_DIR}/interpose/mlx5/)
vs_add_test(mlx5_unit quick SOURCES commands_test.cpp rings_test.cpp start_up_test.cpp
            verdicts_test.cpp ${decoders}
            LIBRARIES vs_unit)
vs_add_test(mlx5_jobs full SOURCES faults_test.cpp jobs_test.cpp LIBRARIES vs_e2e)
vs_add_test(mlx5_conda optional SOURCES conda_test.cpp LIBRARIES vs_e2e)
add_dependencies(mlx5-tests mlx5-retry-exceeded verbscope verbscope-preload)
