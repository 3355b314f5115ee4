"""The page on which a study is set up."""
