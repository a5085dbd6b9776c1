"""Taking in what people write: each message once, including those sent while we were away."""
