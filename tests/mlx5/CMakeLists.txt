# Tests of the mlx5 layer.
set(decoders commands.c copying.c cq_ring.c send_ring.c)
list(TRANSFORM decoders PREPEND ${PROJECT_SOURCE_DIR}/interpose/mlx5/)
vs_add_test(mlx5_unit quick SOURCES commands_test.cpp rings_test.cpp verdicts_test.cpp ${decoders}
            LIBRARIES vs_unit)
