"""Small lookups that tests of threads share."""


def everything_stored(table):
    return str(table.rows("SELECT text, data FROM events"))


def by(thread, speaker):
    return next(message for message in reversed(thread.messages) if message.speaker == speaker)
