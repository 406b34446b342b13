"""Synthetic similarity ratings for the words of `support.samples`."""

from support.samples import WORDS, compute_cosines, make_features

_MAX_INDEX_DISTANCE = 14


def write_ratings(directory, transform_rating=lambda word, other_word, rating: rating):
    """Write ratings.csv, which rates pairs by the cosine of their visual features.

    Parameters
    ----------
    directory
        The directory of the file.
    transform_rating
        Returns the rating to write, given the two words and their cosine.

    Returns
    -------
    Path
        The file's path.
    """
    # The first word has no visual features.
    cosines = compute_cosines([[1] * 20, *make_features()["visual"].values()])
    lines = [
        f"{word},{other_word},{transform_rating(word, other_word, cosines[index, other_index])}\n"
        for index, word in enumerate(WORDS)
        for other_index, other_word in enumerate(WORDS)
        if 0 < other_index - index <= _MAX_INDEX_DISTANCE
    ]
    path = directory / "ratings.csv"
    path.write_text("".join(lines))
    return path
