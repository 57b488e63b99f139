"""One package a method: its config section, its tables and its steps."""
