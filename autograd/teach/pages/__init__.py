"""Interactive pages, each with its HTML, CSS and JavaScript."""
