"""The web page: static files over the REST API, and the few routes that only it needs."""
