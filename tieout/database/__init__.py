"""The PostgreSQL back end, and the state of its schema."""
