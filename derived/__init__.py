"""How each derived table is made. The declarations are in warehouse/tables/derived.py."""
