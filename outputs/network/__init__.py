"""Networks of works, organisations and countries, as files for other programs and as a map."""
