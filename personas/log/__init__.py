"""The events of a scene, and which of them still count."""
