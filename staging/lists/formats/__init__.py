"""One reader for each kind of file that a reference manager or a word processor writes."""
