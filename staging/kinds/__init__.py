"""Every kind of input, declared once: how it is recognised, read, flattened and keyed."""

from crossduck.staging.kinds import corrections, funder_registry, retraction_watch, ror, works

KINDS = {
    kind.name: kind
    for kind in (
        works.KIND,
        funder_registry.KIND,
        retraction_watch.KIND,
        ror.KIND,
        corrections.KIND,
    )
}
