"""What stored results say. Pure functions of records and ancestry."""
