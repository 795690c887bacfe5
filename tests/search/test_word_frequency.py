"""Reading wordfreq's files gives what the library gives."""

import pytest
import wordfreq

from gitmem.search.word_frequency import frequencies, other_language


@pytest.mark.parametrize("language", ["en", "es", "ja"])
def test_frequencies_are_those_of_the_library(language):
    listed = wordfreq.get_frequency_dict(language, "small")
    ours = frequencies(language, {*listed, "zxqv"})
    assert ours == pytest.approx({word: wordfreq.freq_to_zipf(f) for word, f in listed.items()})


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("why does the os module need a bin folder", None),
        ("os path join", None),
        ("por qué no se ve el logo", "es"),
        ("worker 3 served the page\nwarum ist das nicht da", "de"),
    ],
)
def test_a_language_is_known_by_its_commonest_words(text, language):
    sentences = [set(line.split()) for line in text.splitlines()]
    assert other_language(sentences, frequencies("en", set(text.split()))) == language
