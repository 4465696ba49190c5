"""Where series come from: the suite, users' files, PyMC models and pytest tests."""
