"""Showing results: as tables, text, HTML, plots and animations."""
