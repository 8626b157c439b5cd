"""Derived tables: functions of the other tables, kept because they are dear to compute."""

from crossduck.warehouse.derived import names, organizations
from crossduck.warehouse.derived.declaration import Derived

# In order of refreshing, so each comes after those that it is made from.
DERIVED: tuple[Derived, ...] = (
    organizations.DERIVED,
    names.MATCHES,
    names.CORRECTED,
    names.FUNDER_MATCHES,
)
DERIVED_TABLES = tuple(each.table for each in DERIVED)
