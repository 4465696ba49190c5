"""What a workload's author writes with. It knows nothing of backends, clocks or asv."""
