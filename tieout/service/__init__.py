"""The long-running parts of the live service, and their supervisor."""
