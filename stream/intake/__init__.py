"""From the journal into the store: samples, edits, and a store made anew."""
