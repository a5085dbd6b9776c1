"""The contract with a chat platform, and chat text. No adapter is here."""
