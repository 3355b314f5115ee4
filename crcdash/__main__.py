"""`python -m crcdash`."""

from crcdash.cli import app

if __name__ == "__main__":
    app(prog_name="crcdash")
