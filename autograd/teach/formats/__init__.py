"""Steps as documents to read or print: text, Markdown and LaTeX."""
