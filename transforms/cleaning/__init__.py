"""One form for text, dates and identifiers."""
