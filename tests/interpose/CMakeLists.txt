# Tests of the preload.
