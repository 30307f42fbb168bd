"""Finding out what a function reads and changes while it is traced, so that none of it goes stale.

`hook` reports each line that is about to run, `bytecode` says what the line names, and `reader`
looks that up. `watch` keeps the places so found, which become the program's guards. Whatever is
neither watched nor on the list in `trust` is refused before the line runs. `effects` then finds
what the function changed.
"""
