"""Crossref's works. JSON that no other kind claims is taken for them."""

from crossduck.staging.kinds.declaration import Kind
from crossduck.warehouse.tables.works import WORKS

KIND = Kind("work", "Crossref's works", WORKS, "no usable DOI", flatten=None, message_type="work")
