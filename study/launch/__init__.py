"""Running trials on Ray: embedded, on a cluster, or on the caller's own."""
