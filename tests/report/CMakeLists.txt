# `verbscope report`: the file, and the page in Debian's Chromium.
vs_add_test(report_test full SOURCES controls_test.cpp demos_test.cpp file_test.cpp page.cpp page_test.cpp
            LIBRARIES vs_e2e ALONE All/Demos.*connect_crossover All/Demos.*recv_queue_overflow)
