"""Works as text for other programs: Web of Science plain text, RIS and BibTeX."""
