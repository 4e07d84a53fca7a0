"""A seeded trading day whose every break is known in advance. It shares no code with the matcher."""
