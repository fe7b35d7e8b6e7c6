"""The table of each network's methods: which keys they take, and what they cost."""
