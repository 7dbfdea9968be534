"""What charts share, for the web page, notebooks and files: colours, axes, panels, pictures."""
