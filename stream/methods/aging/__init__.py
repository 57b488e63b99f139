"""The causal model of aging in a chamber."""
