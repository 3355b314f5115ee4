"""The page that checks risk predictions."""
