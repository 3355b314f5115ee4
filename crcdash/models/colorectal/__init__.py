"""The bundled colorectal-cancer model."""
