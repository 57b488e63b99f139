"""InfluxDB: its client, and results as its line protocol."""
