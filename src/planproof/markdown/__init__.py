"""The one Markdown parser, for plans and for any other file whose structure matters."""
