"""What is added to the site that asv publishes."""
