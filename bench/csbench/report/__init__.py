"""Results for people: the terminal, HTML, Markdown, LaTeX and figures."""
