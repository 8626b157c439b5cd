"""Finding the arXiv id in a reference."""

import polars as pl

from crossduck.transforms.cleaning.doi_mining import unmangled

ARXIV_DOI_PREFIX = "10.48550/arxiv."

# A cheap test for texts worth mining. Literals only: character classes make it ten times slower.
ARXIV_HINT = (
    "rXiv|rxiv|RXIV|abs/|CoRR|-ph/|-th/|-ex/|-lat/|-mat/|-qc/|-bio/|math/|physics/|nlin/| cs/"
)

# Until March 2007 an id began with its archive. A subject class (math.AG) is no part of it.
_ARCHIVES = (
    "acc-phys|adap-org|alg-geom|ao-sci|astro-ph|atom-ph|bayes-an|chao-dyn|chem-ph|cmp-lg|comp-gas"
    "|cond-mat|cs|dg-ga|funct-an|gr-qc|hep-ex|hep-lat|hep-ph|hep-th|math-ph|math|mtrl-th|nlin"
    "|nucl-ex|nucl-th|patt-sol|physics|plasm-ph|q-alg|q-bio|quant-ph|solv-int|supr-con"
)
_MONTH = "(?:0[1-9]|1[0-2])"
_END = "(?:[^0-9]|$)"
_OLD = rf"(?:\b|arxiv)({_ARCHIVES})(?:\.[a-z-]+)?/ ?((?:9[1-9]|0[0-7]){_MONTH}[0-9]{{3}}){_END}"
_FILLER = (
    r"(?:[ :.,;/()\[\]-]|e-?prints?|pre-?print|org|abs|pdf|html|vol|no|id|[a-z-]+\.[a-z]{2}\b)*"
)
_YEAR = rf"(?:(?:19|20)[0-9]{{2}}[,;:)]{_FILLER})?"
# Reference managers drop the dot or put a space in its place.
_NEW = (
    rf"(?:(?:arxiv|\bcorr\b){_FILLER}{_YEAR}|(?:^|[ ,])abs/)"
    rf"((?:0[7-9]|[1-9][0-9]){_MONTH})(?:\. ?| )?([0-9]{{4,5}}){_END}"
)
# The number has had five digits since this month, and had four before.
_FIRST_LONG_MONTH = "1501"


def mine_arxiv_ids(texts: pl.Series) -> pl.Series:
    """The first arXiv id in each text, without its version."""
    month, number = pl.col("new").struct[0], pl.col("new").struct[1]
    checked_number = (
        pl.when(month >= _FIRST_LONG_MONTH)
        .then(number.str.extract("^([0-9]{5})$"))
        .otherwise(number.str.extract("^0?([0-9]{4})$"))
    )
    text = pl.col("text")
    return (
        texts.to_frame("text")
        .select(unmangled(text))
        .select(new=text.str.extract_groups(_NEW), old=text.str.extract_groups(_OLD))
        .select(
            pl.coalesce(
                month + "." + checked_number,
                pl.col("old").struct[0] + "/" + pl.col("old").struct[1],
            )
        )
        .to_series()
    )
