"""What a person does in any mode: each takes a scene and gives events."""
