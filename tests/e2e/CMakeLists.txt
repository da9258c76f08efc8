# Tests of the whole product, on real MPI libraries and real verbs.
