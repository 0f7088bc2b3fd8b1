"""Jobs on tables. Each takes a file's path, a `Source`, or a pandas or Polars frame."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
