"""Passages, paraphrases, memes and the flow between documents."""
