"""Carries stations' hourly PM2.5 to the host of their city."""
