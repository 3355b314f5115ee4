"""The colorectal-cancer model."""
