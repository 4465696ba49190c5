"""What each command asks of the scheduler. No plan reads a clock or starts a process."""
