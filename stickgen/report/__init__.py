"""The report page and tables, made from other stages' files."""
