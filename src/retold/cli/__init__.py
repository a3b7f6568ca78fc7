"""The retold command."""
