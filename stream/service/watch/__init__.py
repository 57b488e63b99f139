"""The service's watch over itself."""
