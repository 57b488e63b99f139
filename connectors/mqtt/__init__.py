"""The broker: its client, the message format, ingest and receipts."""
