# Tests of the recorder.
