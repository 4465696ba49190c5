"""Taking results, alerts and reports to GitHub, through git and gh."""
