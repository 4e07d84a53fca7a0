"""The private PostgreSQL and Redis, which run only while a command needs them."""
