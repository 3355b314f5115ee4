"""The bundled adenoma-carcinoma model of colorectal cancer."""
