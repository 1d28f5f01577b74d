"""Where abstracts and posters come from: Wikipedia with Wikidata, TMDB or a folder, with their HTTP and cache."""
