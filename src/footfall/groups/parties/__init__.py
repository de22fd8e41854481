"""Parties: disjoint sets of visits that came together."""
