"""What each page of the explorer shows, as plain data that is also its JSON."""
