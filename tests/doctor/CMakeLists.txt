vs_add_test_program(doctor-mlx5 MODULE SOURCES mlx5.c)

vs_add_test(doctor_test quick SOURCES host_test.cpp launcher_test.cpp layers_test.cpp
            LIBRARIES GTest::gmock)
add_dependencies(doctor_test doctor-mlx5 verbscope verbscope-preload nccl-training
                 nccl-training-static)
vs_add_test(doctor_conda optional SOURCES conda_test.cpp LIBRARIES GTest::gmock)
vs_add_test(doctor_soft_roce guest SOURCES soft_roce_test.cpp
            LIBRARIES GTest::gmock)
vs_add_test(doctor_slurm optional SOURCES slurm_test.cpp
            LIBRARIES GTest::gmock)
