"""What is rising in a stream, window by window, in fixed memory."""
