"""Benchmarks and fault drills. Not part of the installed package."""
