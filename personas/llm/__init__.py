"""What goes to a model and what is accepted back, in no provider's terms."""
