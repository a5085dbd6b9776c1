"""What a persona is shown."""
