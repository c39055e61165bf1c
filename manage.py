#!/usr/bin/env python
"""Django's commands, with the embedded database started for those that need it. The same as `rollbook manage`."""

import sys

from rollbook.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
