"""The significance tree."""
