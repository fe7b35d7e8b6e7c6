"""What learns, and from what: frozen, validated descriptions."""
