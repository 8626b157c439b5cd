"""From the API and from files to raw/, and from raw/ to Arrow."""
