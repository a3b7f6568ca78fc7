"""Sentences that say the same thing in other words."""
