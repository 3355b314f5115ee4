import os
import re
import subprocess
import sys


class Server:
    """`crcdash serve` in a process of its own, on a free port."""

    def __init__(self, home, command=(sys.executable, "-m", "crcdash", "serve"), **options):
        command = [*command, *options.pop("arguments", ())]
        environment = os.environ | {"CRCDASH_HOME": str(home)} | options.pop("env", {})
        self.process = subprocess.Popen(
            [*command, "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True, **options
        )
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)
