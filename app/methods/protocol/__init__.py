"""Rolling PMF of organic mass spectra by the community's protocol."""
