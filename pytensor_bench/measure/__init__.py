"""Worker processes, and the measurements that are made with them."""
