"""The Funder Registry, as Crossref's /funders gives it."""

from crossduck.staging.kinds.declaration import Kind
from crossduck.transforms.registries.funder_registry import flatten_funders
from crossduck.warehouse.tables.funder_registry import FUNDER_REGISTRY

KIND = Kind(
    name="funder",
    title="the Funder Registry",
    table=FUNDER_REGISTRY,
    without_key="no usable funder id",
    flatten=flatten_funders,
    message_type="funder",
)
