"""The terminal: a full-screen app, or plain lines when piped."""
