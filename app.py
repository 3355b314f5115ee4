"""Start the dashboard: the same as `crcdash serve`."""

import sys

from crcdash.cli import app

if __name__ == "__main__":
    app(["serve", *sys.argv[1:]], prog_name="crcdash")
