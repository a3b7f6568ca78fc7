"""Each job of retold, timed beside its peers."""
