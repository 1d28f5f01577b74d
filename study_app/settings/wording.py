"""Default texts that participants read."""


def N_(text: str) -> str:
    """Mark a text for Babel to extract. It is stored in English, and translated where it is shown."""
    return text


# A bundle holds its credits in English. These are all that any release has written into one.
CREDITS = (
    N_("Abstracts are shortened from Wikipedia articles, under the licence CC BY-SA 4.0."),
    N_("Images are shown as on Wikipedia, and belong to their copyright holders."),
    N_("This website uses TMDB and the TMDB APIs but is not endorsed, certified, or otherwise approved by TMDB."),
    N_(
        "Ratings: MovieLens, by GroupLens Research, University of Minnesota (Harper and Konstan, 2015), who do not "
        "endorse this study."
    ),
    N_("The abstracts are model-written."),
    N_("The pictures are drawn title cards, not the films' posters."),
)
