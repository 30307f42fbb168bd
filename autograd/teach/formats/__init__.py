"""Steps as documents to read, print or project: text, Markdown, LaTeX, HTML and slides."""
