"""The Python client, and what it shares with a server: schemas, settings and locks."""
