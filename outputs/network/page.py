"""The map: one HTML file that holds its own data, style and script."""

import re
import secrets
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import jinja2
import numpy as np

from crossduck.core.errors import CrossduckError
from crossduck.core.messages import counted
from crossduck.outputs.network.layout import MOST_LAID_OUT
from crossduck.outputs.network.network import Network
from crossduck.outputs.network.nodes import Node

_ASSETS = files(__package__) / "assets"
_MOST_LINKS = 100_000
_WORD = re.compile(r"[^\W\d_]{4,}")
_IDLE_WORDS = frozenset(
    ("with", "from", "that", "their", "does", "what", "when", "under", "some", "using", "evidence")
)


def write_page(network: Network, path: Path) -> None:
    if not network.positions:
        raise CrossduckError(
            f"A map holds {MOST_LAID_OUT:,} nodes, and this network has {len(network.nodes):,}. "
            "Give a lower --top, or write .json or .graphml."
        )
    strongest = np.argsort(-network.links.strengths, kind="stable")[:_MOST_LINKS]
    labels = _distinct_labels(network.nodes)
    data = {
        "weight": network.kind.weight,
        "nodes": [
            {"id": node.id, "label": label, "title": node.title, "url": node.url}
            | {"weight": node.weight, **position._asdict()}
            for node, label, position in zip(network.nodes, labels, network.positions, strict=True)
        ],
        "links": np.column_stack(network.links)[strongest].tolist(),
        "clusters": _clusters(network),
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"counted": counted}
    html, style, script = (
        (_ASSETS / f"map.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "css", "js")
    )
    # Only a script that carries the nonce runs, and no record can know it.
    page = environment.from_string(html).render(
        network=network, data=data, style=style, script=script, nonce=secrets.token_hex(16)
    )
    path.write_text(page, encoding="utf-8")


def _distinct_labels(nodes: list[Node]) -> list[str]:
    """On a map, two works of one author and year need their letters: Fama (1993a)."""
    counts = Counter(node.label for node in nodes)
    letters = {label: iter(ascii_lowercase) for label in counts}
    return [
        f"{node.label[:-1]}{next(letters[node.label], '')})"
        if counts[node.label] > 1 and node.label.endswith(f"({node.year})")
        else node.label
        for node in nodes
    ]


def _clusters(network: Network) -> list[dict[str, Any]]:
    """Each is named by the words that set its titles apart, or else by its largest nodes."""
    members = defaultdict(list)
    for node, position in zip(network.nodes, network.positions, strict=True):
        members[position.cluster].append(node)
    everywhere = _title_words(network.nodes)
    clusters = []
    for number, nodes in sorted(members.items()):
        words = _title_words(nodes) if network.kind.nodes == "works" else Counter()
        telling = sorted(
            (word for word, count in words.items() if count > 1),
            key=lambda word: (-(words[word] ** 2) / everywhere[word], word),
        )
        stems = list({word.removesuffix("s"): word for word in telling}.values())
        name = ", ".join(stems[:3]) or "; ".join(node.label for node in nodes[:2])
        clusters.append({"number": number, "size": len(nodes), "name": name})
    return clusters


def _title_words(nodes: list[Node]) -> Counter[str]:
    titles = (set(_WORD.findall((node.title or "").lower())) for node in nodes)
    return Counter(word for words in titles for word in words - _IDLE_WORDS)
