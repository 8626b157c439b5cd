"""One spelling for each kind of update."""

import polars as pl

# Crossref's twelve types and Retraction Watch's reinstatement, each with the misspellings that
# can mean nothing else. Anything else keeps its own words: "retraction_request" is no retraction.
_SPELLINGS = {
    "retraction": r"retrac[a-z]{0,6}|retration|retratcion|retarction|rectraction|retaction",
    "partial_retraction": r"partial(?:ly)?_?retra[a-z]*",
    "expression_of_concern": r"(?:editorial_)?expres+ions?_?of_?conce[a-z]*|concern|eoc",
    "withdrawal": r"with_?dr[a-z]*",
    "removal": r"remov(?:al|ed)",
    "reinstatement": r"re_?instat[a-z]*",
    "correction": r"(?:(?:author|publisher)_)?cor+ec[a-z]*",
    "corrigendum": r"cor+[ie]g[a-z]*",
    "erratum": r"er+at+(?:um|a)|err",
    "addendum": r"ad+end(?:um|a)",
    "clarification": r"clarif[a-z]*",
    "new_edition": r"new_?edition",
    "new_version": r"new_?version",
}


def update_type(e: pl.Expr) -> pl.Expr:
    words = e.str.to_lowercase().str.replace_all(r"[\W_]+", "_").str.strip_chars("_")
    bare = words.str.replace(r"^notice_of_|_(?:notice|note|article)$", "")
    return pl.coalesce(
        *(
            pl.when(bare.str.contains(f"^(?:{pattern})$")).then(pl.lit(name))
            for name, pattern in _SPELLINGS.items()
        ),
        pl.when(words != "").then(words),
    )
