"""An Excel workbook with one record a row, which is read like any other table."""

from .delimited import read

__all__ = ["read"]
