"""A picture as DOT, SVG, Mermaid, TikZ or JSON. `figure` gathers the formats."""
