# Rules for the source tree itself. They read the checkout, and need nothing else built.
vs_add_test(structure_test quick LIBRARIES GTest::gmock
            SOURCES includes_test.cpp kinds_test.cpp layers_test.cpp tree.cpp)
