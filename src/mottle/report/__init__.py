"""Plots and self-contained HTML pages."""

from mottle.report.screening import write_screening

__all__ = ["write_screening"]
