"""Delivers what steps have queued, to InfluxDB and to alert targets."""
