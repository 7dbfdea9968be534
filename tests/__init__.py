"""A regular package, so that it wins over the stray `tests` that some dependencies install."""
