"""Pyramids and the features computed from them."""
