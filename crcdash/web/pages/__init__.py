"""The pages other than set-up, a module each."""
