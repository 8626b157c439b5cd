"""From input files to the texts of their records."""
