"""The clock, batches of calls, and the guards that keep a reading honest."""
