import pytest

from trainer.catalogue import Title, group_series, parse_title
from trainer.catalogue.abstracts import make_abstract


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Matrix, The (1999)", Title("The Matrix", 1999)),
        ("Lost City, The (Cité perdue, La) (1995) ", Title("The Lost City", 1995)),
        ("Seven (a.k.a. Se7en) (1995)", Title("Seven", 1995)),
        ("Enfant, L' (2005)", Title("L'Enfant", 2005)),
        ("Crow, The: Second Flight (1996)", Title("The Crow: Second Flight", 1996)),
        ("Good, the Bad and the Ugly, The (1966)", Title("The Good, the Bad and the Ugly", 1966)),
        ("Die, Mommie, Die (2003)", Title("Die, Mommie, Die", 2003)),
        ("(500) Days of Summer (2009)", Title("(500) Days of Summer", 2009)),
        ("Birdman or (A Virtue) (2014)", Title("Birdman or (A Virtue)", 2014)),
        ("Long Night (Part 2) (2001)", Title("Long Night: Part 2", 2001)),
        ("Late Year (1957) (Other Name)", Title("Late Year", 1957)),
        ("A Serial (2006–2007)", Title("A Serial", 2006)),
        ("Wait&#8230; (1956)", Title("Wait…", 1956)),
        ("Full Width （1995）", Title("Full Width", 1995)),
        ("The Last Summer (of You and Me)", Title("The Last Summer (of You and Me)")),
        ("Last Summer, The (of You and Me) (2007)", Title("The Last Summer (of You and Me)", 2007)),
        ("Don't You (Forget About Me)", Title("Don't You (Forget About Me)")),
        ("Postman, The (Postino, Il)", Title("The Postman")),
        ("Caf&eacute; &amp; R&B;", Title("Café & R&B;")),
        ("1984", Title("1984")),
        ("Catching Fire (The Hunger Games, #2)", Title("Catching Fire", None, "The Hunger Games")),
    ],
)
def test_titles_read_naturally(text, title):
    assert parse_title(text) == title


def grouped(titles, stated=None):
    return group_series([parse_title(title) for title in titles.split("|")], stated)


@pytest.mark.parametrize(
    ("titles", "name"),
    [
        ("Toy Story (1995)|Toy Story 2 (1999)|Toy Story of Terror (2013)", "Toy Story"),
        ("Mission: Impossible II (2000)|Mission: Impossible - Ghost Protocol (2011)", "Mission: Impossible"),
        ("Harry Potter and the Goblet of Fire (2005)|Harry Potter and the Deathly Hallows: Part 1", "Harry Potter"),
        (
            "Lord of the Rings: The Two Towers, The (2002)|Lord of the Rings: The End, The (2003)",
            "The Lord of the Rings",
        ),
        ("Star Wars: Episode I - The Phantom Menace (1999)|Rogue One: A Star Wars Story (2016)", "Star Wars"),
        ("X-Men (2000)|X2: X-Men United (2003)|X-Men Origins: Wolverine (2009)", "X-Men"),
        ("Bourne Identity, The (2002)|Bourne Legacy, The (2012)|Jason Bourne (2016)", "Bourne"),
        ("Matrix, The (1999)|Matrix Reloaded, The (2003)|Matrix Revolutions, The (2003)", "The Matrix"),
        ("Dusk (2008)|Dusk Saga: Moon, The (2009)|Dusk Saga: Sun, The (2010)", "Dusk"),
        ("Kill Bill: Vol. 1 (2003)|Kill Bill: Vol. 2 (2004)", "Kill Bill"),
        ("Dune (Arrakis, #1)|Children of Sand (Arrakis, #3)", "Arrakis"),
    ],
)
def test_series_are_found_by_title(titles, name):
    assert set(grouped(titles)) == {name}


@pytest.mark.parametrize(
    "titles",
    [
        "Super (2010)|Super 8 (2011)",
        "Apollo 13 (1995)|Apollo 18 (2011)",
        "Richard III (1995)|Richard II (2001)",
        "Jungle (2000)|Jungle Book 2, The (2003)",
        "Crash (1996)|Crash (2004)",
        "American Beauty (1999)|American Psycho (2000)|American Gangster (2007)",
        "Pat Comic: Live (2010)|Pat Comic: Louder (2012)",
        "Beauty and the Beast (1991)|Beauty and the Briefcase (2010)",
    ],
)
def test_look_alikes_stay_apart(titles):
    assert set(grouped(titles)) == {None}


def test_a_sequel_follows_the_latest_namesake():
    assert grouped("Frozen (2010)|Frozen (2013)|Frozen II (2019)") == [None, "Frozen", "Frozen"]


def test_stated_series_outrank_titles():
    titles = "Up (2001)|Up 2 (2002)|Up 3 (2003)|Up II (2004)|Down (2005)|Side (2006)"
    stated = [["Trilogy", "Saga"], [], ["none"], ["Other"], ["saga"], ["other"]]
    assert grouped(titles, stated) == ["Saga", "Saga", None, "Other", "Saga", "Other"]


@pytest.mark.parametrize(
    "sentence",
    [
        "It received mixed reviews.",
        "The film grossed $10.5 million.",
        "It was nominated for three Academy Awards.",
        "It was a critical and commercial failure.",
        "It won the Palme d'Or.",
        "It is regarded as one of the best comedies.",
        "The novel was a bestseller.",
    ],
)
def test_reception_is_dropped(sentence):
    text = f"Dr. No is a film by J. R. Doe. {sentence} A spy sails."
    assert make_abstract(text, 600) == "Dr. No is a film by J. R. Doe. A spy sails."
    assert make_abstract(text, 600, drop_reception=False) == text


def test_plots_are_kept():
    plot = "A food critic and his best friend Oscar steal $2 million. Emmy wins a race, and is critically injured."
    assert make_abstract(plot, 600) == plot


def test_praise_goes_and_its_sentence_stays():
    assert make_abstract("Up is an Academy Award-winning film.", 600) == "Up is a film."


@pytest.mark.parametrize(
    ("text", "abstract"),
    [
        (
            "Mamma Mia! Again is a U.S. film.\nIt has songs. It is set on an island.",
            "Mamma Mia! Again is a U.S. film. It has songs.",
        ),
        (
            "One sentence that runs on, and on and on and on, until it is far too long.",
            "One sentence that runs on, and on and on and on…",
        ),
    ],
)
def test_abstracts_are_cut_at_a_sentence(text, abstract):
    assert make_abstract(text, 50) == abstract
