"""One package a method: its function in `fit.py`, its report and its views."""
