"""The functions. The catalogue finds every `Function` that a module here holds."""
