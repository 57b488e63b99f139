"""`supersite run`: its processes, its outbox, and the relay between hosts."""
