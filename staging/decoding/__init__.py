"""From the texts of records to Arrow."""
