"""pytest-benchmark tests as series. Real pytest runs them, with our `benchmark` fixture.

asv imports every module here, also where pytest is not installed, so it is imported on first use.
"""
