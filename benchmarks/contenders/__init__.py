"""The same job for each: three personas take turns on a topic, in many conversations at once.

Each module has `converse(url, folder, scenes, turns)`. `python -m benchmarks.contenders` runs one and measures it.
"""

MODEL = "gpt-6-luna"
TOPIC = "Should cities ban cars? mark0"
CAST = ("Contrarian", "Peacemaker", "Scientist")


def brief(name: str) -> str:
    return f"You are {name}, in a live debate. Keep your own point of view, and use two or three short sentences."
