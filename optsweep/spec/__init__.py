"""The sweep spec: its model, reading it from text, and expanding it into cells."""
