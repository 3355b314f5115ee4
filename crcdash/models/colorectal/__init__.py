"""The  colorectal-cancer model."""
