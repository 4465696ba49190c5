"""What a verdict costs, beside an earlier release of this tool."""
