"""A static site on which gradwalk runs in the browser, through Pyodide."""
