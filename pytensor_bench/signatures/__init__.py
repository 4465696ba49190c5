"""Which series run the same code on two revisions, found without a clock."""
