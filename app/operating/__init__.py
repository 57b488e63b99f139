"""What the commands that keep a service do and say."""
