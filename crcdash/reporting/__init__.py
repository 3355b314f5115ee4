"""A run in words, tables, figures and files. Nothing here knows Dash."""
