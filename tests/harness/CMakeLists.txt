vs_add_test(harness_test quick SOURCES harness_test.cpp)
