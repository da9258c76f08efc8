vs_add_test_program(ucp-sound SOURCES jobs/sound.c jobs/pair.c LIBRARIES ucp ucs Threads::Threads)
vs_add_test_program(ucp-faulty SOURCES jobs/faulty.c jobs/pair.c LIBRARIES ucp ucs)
