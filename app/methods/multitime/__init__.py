"""Multi-time PMF with absorption."""
