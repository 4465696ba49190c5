"""Graphs as users write them: workload files and PyMC models.

The suite's classes bring their own answers. Here the answer has to come from the graph itself.
"""
