"""What each network offers: its methods, analyses and quantities, and what they cost."""
