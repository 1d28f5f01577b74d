"""Motifs that show a place. Each paints a canvas, and ends in the palette's ground, on which the title stands."""

import math
from random import Random

from study_app.demo.canvas import CENTRE, HORIZON, WIDTH, Canvas, Palette, mix, polar


def mountains(canvas: Canvas, palette: Palette, random: Random) -> None:
    _sunset(canvas, palette, random)
    for layer, colour in enumerate(_distances(palette)):
        step, base = 90 - 14 * layer, 265 + 42 * layer
        peaks = enumerate(range(-random.randint(25, 90), WIDTH + 2 * step, step))
        height = 95 - 22 * layer
        canvas.land(
            [(x + random.uniform(-15, 15), base - i % 2 * random.uniform(0.5, 1) * height) for i, x in peaks], colour
        )


def hills(canvas: Canvas, palette: Palette, random: Random) -> None:
    _sunset(canvas, palette, random)
    for layer, colour in enumerate(_distances(palette)):
        _swell(canvas, random, 235 + 46 * layer, 20, colour)


def forest(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.deep, palette.vivid)
    _sun(canvas, palette, random.uniform(120, 280), random.uniform(125, 165), random.uniform(55, 75))
    for layer, colour in enumerate(_distances(palette)[1:]):
        base = 335 + 33 * layer
        canvas.box(0, base - 30, WIDTH, HORIZON, colour)
        for x in range(random.randint(-20, 0), WIDTH + 30, 30 + 18 * layer):
            height = random.uniform(60, 100) + abs(x - CENTRE) * (0.15 + 0.25 * layer)
            for tier in (0.4, 0.6, 0.8, 1):
                y, spread = base + 4 - height * (1 - tier), height * tier * 0.21
                canvas.polygon([(x - spread, y), (x, y - height * 0.45), (x + spread, y)], colour)


def sea(canvas: Canvas, palette: Palette, random: Random) -> None:
    x, shore, radius = random.uniform(130, 270), random.randint(230, 270), random.uniform(60, 90)
    canvas.sky(palette.vivid, palette.light)
    _sun(canvas, palette, x, shore - random.uniform(10, 70), radius)
    for y in range(shore, HORIZON, 2):
        canvas.box(0, y, WIDTH, 2, mix(palette.deep, palette.ground, (y - shore) / (HORIZON - shore)))
    for y in range(shore + 7, HORIZON - 12, 12):
        depth = (y - shore) / (HORIZON - shore)
        half = radius * (1.1 - depth) * random.uniform(0.65, 1.15)
        canvas.box(x - half + random.uniform(-12, 12), y, 2 * half, 4, mix(palette.glow, palette.deep, depth))


def skyline(canvas: Canvas, palette: Palette, random: Random) -> None:
    _sunset(canvas, palette, random)
    for layer, colour in enumerate(_distances(palette)[1:]):
        x = random.randint(-30, 0)
        while x < WIDTH:
            width, top = 12 * random.randint(2, 4) + 6, random.uniform(175, 270) + 45 * layer
            canvas.box(x, top, width, HORIZON, colour)
            if random.random() < 0.35:
                canvas.box(x + 6, top - 10, width - 12, 11, colour)
                canvas.box(x + width / 2 - 1, top - 34, 2, 25, colour)
            for y in range(round(top) + 10, HORIZON - 20, 15) if layer else ():
                if random.random() < 0.6:
                    canvas.box(x + random.randrange(6, width - 6, 12), y, 5, 7, palette.glow)
            x += width


def searchlights(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.deep, palette.vivid)
    _stars(canvas, palette, random)
    for beam, x in enumerate(random.sample(range(30, WIDTH, 85), 4), 1):
        angle = 270 + (CENTRE - x) / 6 + random.uniform(-12, 12)
        canvas.wedge(x, HORIZON, 600, angle - 4, 8, mix(palette.vivid, palette.light, beam / 4.5))
    _swell(canvas, random, 335, 14, palette.deep)
    _swell(canvas, random, 368, 12, palette.ground)


def planet(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.deep, palette.ground)
    _stars(canvas, palette, random)
    x, y, radius = random.uniform(170, 230), random.uniform(185, 215), random.uniform(80, 105)
    tilt = random.choice((-1, 1)) * random.uniform(12, 32)

    def half_ring(start: int) -> None:
        edges = [(1.75, range(start, start + 181, 3)), (1.35, range(start + 180, start - 1, -3))]
        flat = [polar(0, 0, radius * size, angle) for size, angles in edges for angle in angles]
        canvas.polygon(
            [polar(*polar(x, y, along, tilt), across * 0.24, tilt + 90) for along, across in flat], palette.light
        )

    canvas.disc(random.choice((60, 340)), random.uniform(50, 80), random.uniform(10, 20), palette.glow)
    half_ring(180)
    for shade in range(4):
        colour = mix(palette.vivid, palette.glow, shade / 3)
        canvas.disc(*polar(x, y, radius * shade * 0.17, tilt - 110), radius * (1 - shade * 0.18), colour)
    half_ring(0)


def eclipse(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.ground, palette.deep)
    _stars(canvas, palette, random)
    y, radius = random.uniform(160, 190), random.uniform(75, 100)
    for halo, colour in enumerate((palette.deep, mix(palette.deep, palette.vivid, 0.5), palette.vivid, palette.light)):
        canvas.disc(CENTRE, y, radius + 16 * (3 - halo), colour)
    canvas.disc(*polar(CENTRE, y, 8, random.uniform(0, 360)), radius - 9, palette.ground)
    canvas.disc(CENTRE, 900, 535, palette.ground)
    _figure(canvas, CENTRE, 366, 42, palette.light)


def doorway(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.vivid, palette.deep)
    x, half, top, floor = random.uniform(130, 270), random.uniform(42, 56), random.uniform(95, 135), 290
    arched, lean = random.random() < 0.5, (CENTRE - x) * 1.2
    for frame, colour in ((24, palette.vivid), (12, palette.glow), (0, palette.light)):
        if arched:
            canvas.disc(x, top, half + frame - 0.3, colour)
        lintel = top if arched else top - 25 - frame
        canvas.box(x - half - frame, lintel, 2 * (half + frame), floor - lintel, colour)
    canvas.box(0, floor, WIDTH, HORIZON, palette.ground)
    for y in range(floor, HORIZON):
        depth = (y - floor) / (HORIZON - floor)
        spread = half * (1 + 2 * depth)
        canvas.box(x + lean * depth - spread, y, 2 * spread, 1, mix(palette.glow, palette.ground, depth**0.7))
    _figure(canvas, x, floor, 92, palette.ground)
    canvas.polygon([(x - 9, floor), (x + 9, floor), (x + lean + 24, HORIZON), (x + lean - 24, HORIZON)], palette.ground)


def road(canvas: Canvas, palette: Palette, random: Random) -> None:
    x, far = random.uniform(140, 260), random.randint(225, 255)
    canvas.sky(palette.vivid, palette.light)
    _sun(canvas, palette, x, far - 25, random.uniform(65, 95))
    _swell(canvas, random, far - 10, 9, mix(palette.vivid, palette.deep, 0.4))
    for y in range(far, HORIZON, 2):
        canvas.box(0, y, WIDTH, 2, mix(palette.deep, palette.ground, ((y - far) / (HORIZON - far)) ** 3))
    canvas.land([(0, HORIZON), (x, far), (WIDTH, HORIZON)], palette.ground)
    for dash in (0.07, 0.16, 0.33, 0.64):
        corners = ((dash, -7), (dash, 7), (dash * 1.45, 7), (dash * 1.45, -7))
        canvas.polygon([(x + (CENTRE - x + side) * t, far + (HORIZON - far) * t) for t, side in corners], palette.glow)


def balloons(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(palette.glow, palette.light)
    places = [(75, 85, 28), (335, 215, 24), (215, 135, 72)]
    mirrored = random.random() < 0.5
    for left, top, radius in places:
        x, y = (WIDTH - left if mirrored else left) + random.uniform(-12, 12), top + random.uniform(-20, 20)
        outline = [polar(0, 0, radius, angle) for angle in range(135, 406, 5)] + [
            (radius * side, radius * 1.25) for side in (0.2, -0.2)
        ]
        for width, colour in ((1, palette.vivid), (0.66, palette.light), (0.26, palette.deep)):
            canvas.polygon([(x + dx * width, y + dy) for dx, dy in outline], colour)
        for rope in (-0.14, 0.11):
            canvas.box(x + radius * rope, y + radius * 1.25, radius * 0.03, radius * 0.12, palette.ground)
        canvas.box(x - radius * 0.14, y + radius * 1.36, radius * 0.28, radius * 0.22, palette.ground)
    for layer, colour in enumerate((palette.vivid, palette.deep, palette.ground)):
        _swell(canvas, random, 310 + 32 * layer, 16, colour)


def _distances(palette: Palette) -> list[str]:
    """The colours of four layers of land, from the farthest to the nearest."""
    return [palette.vivid, mix(palette.vivid, palette.deep, 0.55), palette.deep, palette.ground]


def _sunset(canvas: Canvas, palette: Palette, random: Random) -> None:
    canvas.sky(mix(palette.vivid, palette.glow, random.random()), palette.light)
    _sun(canvas, palette, random.uniform(100, 300), random.uniform(120, 175), random.uniform(50, 80))


def _sun(canvas: Canvas, palette: Palette, x: float, y: float, radius: float) -> None:
    canvas.disc(x, y, radius + 12, mix(palette.glow, palette.light, 0.45))
    canvas.disc(x, y, radius, palette.light)


def _stars(canvas: Canvas, palette: Palette, random: Random) -> None:
    for _ in range(60):
        colour = mix(palette.deep, palette.light, random.uniform(0.4, 1))
        canvas.disc(random.uniform(0, WIDTH), random.uniform(0, HORIZON - 30), random.uniform(0.5, 1.6), colour)


def _swell(canvas: Canvas, random: Random, base: float, height: float, colour: str) -> None:
    phase, length = random.uniform(0, math.tau), random.uniform(55, 100)
    canvas.land([(x, base + height * math.sin(phase + x / length)) for x in range(0, WIDTH + 1, 8)], colour)


def _figure(canvas: Canvas, x: float, feet: float, height: float, colour: str) -> None:
    """A standing person in a long coat."""
    half = [
        (0.03, 0.86),
        (0.125, 0.8),
        (0.155, 0.47),
        (0.115, 0.46),
        (0.125, 0.3),
        (0.085, 0.3),
        (0.075, 0),
        (0.025, 0),
        (0.01, 0.3),
    ]
    outline = half + [(-dx, dy) for dx, dy in reversed(half)]
    canvas.polygon([(x + dx * height, feet - dy * height) for dx, dy in outline], colour)
    canvas.disc(x, feet - 0.92 * height, 0.072 * height, colour)
