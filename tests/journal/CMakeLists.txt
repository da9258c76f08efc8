# The journal's rings alone, and what LTTng gets of them.
vs_add_test_program(ring-properties SOURCES ring_properties.c LIBRARIES vs_journal Threads::Threads)
vs_add_test_program(counted-job SOURCES counted_job.c LIBRARIES ${VERBS_LINK_LIBRARIES})
vs_add_test(journal_test quick SOURCES rings_test.cpp)
vs_add_test(journal_full_test full LIBRARIES vs_e2e ALONE Bound.AJobThatWouldWrite3GB
            SOURCES bound_test.cpp stock_test.cpp ${PROJECT_SOURCE_DIR}/tests/record/babeltrace.cpp)
add_dependencies(journal_test ring-properties scripted-rank verbscope)
add_dependencies(journal_full_test counted-job marathon scripted-rank)
