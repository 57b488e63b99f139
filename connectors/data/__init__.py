"""The types and small facts that every other part shares: samples, results, times and names."""
