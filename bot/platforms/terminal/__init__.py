"""The terminal: a full-screen table, or plain lines when piped."""
