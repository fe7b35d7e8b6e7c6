"""What can be asked: frozen, validated descriptions that are quick to import."""
