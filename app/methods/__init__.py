"""One package a method: its `fit` command, its report and its views."""
