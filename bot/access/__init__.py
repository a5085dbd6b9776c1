"""Who may use Greenroom, and how much."""
