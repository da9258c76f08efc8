# Tests of the analysis, on made-up events.
