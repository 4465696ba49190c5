"""The host side of pytensor-bench: the asv plugin and the command."""
