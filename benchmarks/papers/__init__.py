"""The five papers' experiments, through Mottle's public names."""
