"""Words, sentences, shingles and hashes, as packed arrays."""
