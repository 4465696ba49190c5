"""Nights of `watch` on a made-up project. The jobs and the analysis are the real ones."""
