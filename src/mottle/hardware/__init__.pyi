from .design import Design, Run, published_cycles

__all__ = ["Design", "Run", "published_cycles"]
