"""Abstract motifs. Each paints a canvas that starts in the palette's ground."""

import math
from itertools import product
from random import Random

from study_app.demo.canvas import CENTRE, HORIZON, WIDTH, Canvas, Palette, mix, polar


def tiles(canvas: Canvas, palette: Palette, random: Random) -> None:
    count = random.choice((3, 3, 4))
    size = WIDTH / count
    half = size / 2
    for column, row in product(range(count), repeat=2):
        x, y = column * size + half, row * size + half
        pairs = [(palette.deep, palette.vivid), (palette.glow, palette.light)]
        back, front = (random.choice(pair) for pair in (pairs if (column + row) % 2 else reversed(pairs)))
        canvas.box(x - half, y - half, size, size, back)
        turn = random.randrange(0, 360, 90)
        match random.randrange(4):
            case 0:
                canvas.disc(x, y, half * 0.8, front)
                canvas.disc(x, y, half * random.choice((0.25, 0.45)), back)
            case 1:
                canvas.wedge(*polar(x, y, half * math.sqrt(2), turn + 225), size, turn, 90, front)
            case 2:
                canvas.wedge(x, y, half, turn, 180, front)
                canvas.wedge(*polar(x, y, half, turn - 90), half, turn, 180, front)
            case _:
                canvas.polygon([polar(x, y, half * math.sqrt(2), turn + angle) for angle in (45, 135, 225)], front)


def sunburst(canvas: Canvas, palette: Palette, random: Random) -> None:
    x, y, rays = random.uniform(130, 270), random.uniform(170, 240), random.choice((10, 12, 15))
    canvas.box(0, 0, WIDTH, HORIZON, palette.vivid)
    for angle in range(0, 360, 360 // rays):
        canvas.wedge(x, y, 420, angle, 180 / rays, mix(palette.vivid, palette.glow, 0.45))
    for radius, colour in ((104, palette.ground), (92, palette.light), (74, palette.deep)):
        canvas.disc(x, y, radius, colour)
    points, turn = random.choice((5, 5, 8, 12)), random.uniform(-15, 15) - 90
    canvas.polygon([polar(x, y, 30 if i % 2 else 62, turn + 180 * i / points) for i in range(2 * points)], palette.glow)
    canvas.land(random.choice(([(0, 350), (WIDTH, 395)], [(0, 395), (WIDTH, 350)])), palette.ground)


def rainbow(canvas: Canvas, palette: Palette, random: Random) -> None:
    back, *bands = random.choice(
        (
            (palette.light, palette.deep, palette.vivid, palette.glow),
            (palette.glow, palette.light, palette.vivid, palette.deep),
        )
    )
    canvas.box(0, 0, WIDTH, HORIZON, back)
    side, y = random.choice((-1, 1)), random.uniform(240, 275)
    x = CENTRE + side * random.choice((0, 85))
    canvas.disc(CENTRE - side * 135, 65, random.uniform(24, 34), palette.vivid)
    for radius, colour in zip((165, 130, 95, 60), (*bands, palette.ground), strict=True):
        canvas.disc(x, y, radius - 0.3, colour)
        canvas.box(x - radius, y, 2 * radius, HORIZON, colour)


def pair(canvas: Canvas, palette: Palette, random: Random) -> None:
    """Two discs that overlap."""
    canvas.sky(palette.deep, palette.ground)
    y, radius, turn = 205, random.uniform(100, 115), random.uniform(-55, 55)
    offset = radius * random.uniform(0.45, 0.6)
    reach = math.degrees(math.acos(offset / radius))
    lens = []
    for angle, colour in ((turn, palette.vivid), (turn + 180, palette.glow)):
        centre = polar(CENTRE, y, -offset, angle)
        canvas.ring(*centre, radius + 14, 2, mix(palette.deep, colour, 0.6))
        canvas.disc(*centre, radius, colour)
        lens += [polar(*centre, radius, angle + reach * step / 15) for step in range(-15, 16)]
    canvas.polygon(lens, palette.light)


def flower(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.deep, palette.ground)
    y, petals, turn = 205, random.choice((6, 8, 10, 12)), random.uniform(0, 60)
    for layer, (length, colour) in enumerate(((170, palette.vivid), (128, palette.glow), (80, palette.light))):
        for petal in range(petals):
            angle = turn + (petal + layer / 2) * 360 / petals
            edge = [
                (length * (1 - abs(i) / 14), length * 1.7 / petals * math.sin(math.pi * i / 14)) for i in range(-14, 14)
            ]
            canvas.polygon(
                [polar(*polar(CENTRE, y, along, angle), across, angle + 90) for along, across in edge], colour
            )
    canvas.disc(CENTRE, y, 20, palette.deep)


def vortex(canvas: Canvas, palette: Palette, random: Random) -> None:
    sides, twist, turn = (
        random.choice((3, 4, 4, 6)),
        random.choice((-1, 1)) * random.uniform(5, 9),
        random.uniform(0, 90),
    )
    shades = [
        mix(palette.ground, palette.deep, 0.5),
        palette.deep,
        mix(palette.deep, palette.vivid, 0.5),
        palette.vivid,
    ]
    shades += [mix(palette.vivid, palette.glow, 0.5), palette.glow, palette.light, palette.ground]
    for step, colour in enumerate(shades):
        corners = [polar(CENTRE, 200, 196 * 0.8**step, turn + twist * step + 360 * i / sides) for i in range(sides)]
        canvas.polygon(corners, colour)


def maze(canvas: Canvas, palette: Palette, random: Random) -> None:
    y = 205
    for step, radius in enumerate(range(170, 40, -26)):
        canvas.disc(CENTRE, y, radius, mix(palette.vivid, palette.glow, step / 4))
        for gap in random.sample(range(0, 360, 40), 2):
            canvas.wedge(CENTRE, y, radius + 2, gap, 1500 / radius, palette.ground)
        canvas.disc(CENTRE, y, radius - 13, palette.ground)
    canvas.disc(CENTRE, y - 10, 16, palette.light)
    canvas.polygon([(CENTRE, y - 20), (CENTRE + 14, y + 28), (CENTRE - 14, y + 28)], palette.light)


def streaks(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.vivid, palette.deep)
    canvas.disc(random.uniform(140, 260), random.uniform(150, 180), random.uniform(90, 115), palette.glow)
    rise = random.uniform(0.3, 0.5)
    for y in range(130, 520, 26):
        tip, thickness = random.uniform(170, 460), random.uniform(10, 30)
        colour = random.choice((palette.light, palette.ground, palette.ground, palette.vivid))
        canvas.polygon([(0, y), (tip, y - tip * rise), (0, y + thickness)], colour)
    canvas.land([(0, HORIZON - 4), (WIDTH, HORIZON - 100)], palette.ground)
