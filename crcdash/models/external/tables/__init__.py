"""Reading runs that were made elsewhere."""
