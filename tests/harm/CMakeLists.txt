# A job must do the same recorded as plain.
vs_add_test_program(mixer SOURCES mixer.c LIBRARIES mock-verbs Threads::Threads)
vs_add_test(harm_test full SOURCES cases_test.cpp mixer_test.cpp)
add_dependencies(harm_test mixer)
