"""What runs a step: its interface, its context, the task queue and the commit."""
