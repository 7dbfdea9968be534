"""The methods, one to a file. The catalogue finds every class here that has a `name`."""
