#!/usr/bin/env python
"""The same command as `tieout`."""

from tieout.cli import main

if __name__ == "__main__":
    main()
