"""The status panel, and the picture of the route."""

from io import BytesIO

from personas.modes.island.rules import Walk
from personas.modes.island.terrain import SAND, TREE, WATER, Cell
from personas.scene.posts import Heading, Monospace, Part, Text
from personas.text import counted

_EMOJI = {WATER: "🟦", SAND: "🟨", TREE: "🌴"}
_COIN, _CASTAWAY = "💰", "🧍"

# Drawn large and scaled down, because Pillow doesn't smooth its shapes.
_CELL, _SHRINK = 112, 2
_SEA, _SHALLOWS, _SAND, _LEAVES, _GOLD, _INK = (
    "#2b7fc4",
    "#58b0dc",
    "#f0dfae",
    "#2e8b4f",
    "#f5b81f",
    "#22303c",
)
_ROUTE = "#d1402f"


def status_panel(walk: Walk) -> list[Part]:
    marks = {**dict.fromkeys(walk.coins, _COIN), walk.position: _CASTAWAY}
    rows = (
        "".join(marks.get((x, y), _EMOJI[it]) for x, it in enumerate(row))
        for y, row in enumerate(walk.terrain.rows)
    )
    assists = f" · {counted(walk.assists, 'assist')}" if walk.assists else ""
    score = Heading(f"Score {len(walk.collected)}", f"step {walk.steps} of {walk.setup.steps}{assists}")
    parts: list[Part] = [Monospace(tuple(rows)), score]
    if walk.thought:
        parts.append(Text(f"💭 {walk.thought}"))
    if walk.last:
        parts += [Text(f"👣 {walk.last.action}"), Text(f"🌊 {walk.last.feedback}")]
    return parts


def result(walk: Walk) -> str:
    told = f"{counted(len(walk.collected), 'coin')} in {counted(walk.steps, 'step')}"
    if walk.collected:
        told += (
            f", the last at step {walk.steps_to_last_coin} (shortest possible: {walk.shortest_possible()})"
        )
    return (
        f"{told}. {counted(walk.assists, 'assist').capitalize()}."
        if walk.setup.navigation == "stepwise"
        else f"{told}."
    )


def route_picture(walk: Walk) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    rows = walk.terrain.rows
    width, height = max(map(len, rows)) * _CELL, len(rows) * _CELL
    image = Image.new("RGB", (width, height + _CELL), _SEA)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(_CELL * 0.32)

    def centre(cell: Cell, nudge: float = 0) -> tuple[float, float]:
        return (cell[0] + 0.5 + nudge) * _CELL, (cell[1] + 0.5 + nudge) * _CELL

    def disc(cell: Cell, radius: float, colour: str, label: str = "") -> None:
        draw.circle(centre(cell), radius * _CELL, colour, _INK if label else None, 3)
        draw.text(centre(cell), label, _INK, font, anchor="mm")

    land = [(x, y) for y, row in enumerate(rows) for x, ground in enumerate(row) if ground != WATER]
    for radius, colour in ((0.95, _SHALLOWS), (0.72, _SAND)):
        for cell in land:
            disc(cell, radius, colour)
    for cell in land:
        if walk.terrain.at(cell) == TREE:
            disc(cell, 0.38, _LEAVES)
    # The line drifts a little as it goes, so that ground covered twice shows two lines.
    points = [centre(cell, 0.3 * number / len(walk.route) - 0.15) for number, cell in enumerate(walk.route)]
    draw.line(points, _ROUTE, 7, "curve")
    draw.circle(points[-1], 0.13 * _CELL, _ROUTE)
    for cell in walk.coins:
        disc(cell, 0.15, _GOLD)
    disc(walk.setup.start, 0.3, "white", "S")
    for number, cell in enumerate(walk.collected, 1):
        disc(cell, 0.3, _GOLD, str(number))
    draw.rectangle((0, height, width, height + _CELL), _INK)
    draw.text((width / 2, height + _CELL / 2), result(walk), "white", font, anchor="mm")
    image.reduce(_SHRINK).save(png := BytesIO(), "PNG")
    return png.getvalue()
