"""A risk check as figures, tables and a report."""
