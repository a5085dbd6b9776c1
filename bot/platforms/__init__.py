"""Platform adapters. Each turns its platform's events into the core's types, and draws the core's posts."""
