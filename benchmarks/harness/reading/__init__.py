"""Python source and live values as texts that are the same in every process."""
