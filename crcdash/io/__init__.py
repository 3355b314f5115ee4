"""Tables, workbooks and numbers: the one reader and writer."""
