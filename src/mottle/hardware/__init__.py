"""The hypergeometric tail as a pipelined circuit, after chapter 5 of Li (1984)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
