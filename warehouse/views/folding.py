"""Text as it is compared: without case or accents."""

# Letters that have no accent to strip, and that people type as plainer ones all the same.
PLAIN_FORMS = {
    **dict(zip("øłđıς", "oldiσ", strict=True)),
    "ß": "ss",
    "ﬃ": "ffi",
    "ﬀ": "ff",
    "ﬁ": "fi",
    "ﬂ": "fl",
}


def folded(text: str) -> str:
    """SQL for the SQL expression `text`, in lower case and plain letters."""
    text = f"strip_accents(lower({text}))"
    for letter, plain in PLAIN_FORMS.items():
        text = f"replace({text}, '{letter}', '{plain}')"
    return text


def letters_of(text: str) -> str:
    """SQL for the folded letters and digits alone, so that O'Brien equals O Brien."""
    return rf"regexp_replace({folded(text)}, '[^\pL\pN]+', '', 'g')"
