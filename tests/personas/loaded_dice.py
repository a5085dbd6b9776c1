from random import Random


class LoadedDice(Random):
    """Dice that show these faces in turn. Running out of them fails the test."""

    def __new__(cls, *_faces):
        return super().__new__(cls)

    def __init__(self, *faces):
        super().__init__(0)
        self.faces = list(faces)

    def randint(self, low, high):
        face = self.faces.pop(0)
        assert low <= face <= high, f"{face} is no face of a d{high}"
        return face
