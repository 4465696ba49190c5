"""The jobs that add pairs and findings to stored results. Each is handed its measurer."""
