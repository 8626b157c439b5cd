"""Changes to tables as data, and the warehouse as they would leave it."""
