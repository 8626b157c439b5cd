"""Finding the references in text that has no fields: a pasted list, or a manuscript."""
