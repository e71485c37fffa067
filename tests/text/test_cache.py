import numpy as np
import pytest

from stickgen.text.cache import EmbeddingCache

TEXTS = [f"a person takes {count} steps" for count in range(50)]


class Encoder:
    def encode(self, texts):
        return [np.full((4, 100), int(text.split()[3]), np.float16) for text in texts]


def embed(file):
    cache = EmbeddingCache(file, Encoder())
    assert np.array_equal(list(cache.embeddings(TEXTS)), Encoder().encode(TEXTS))
    return cache.computed


DAMAGE = {
    "not a database": lambda content: b"oops" * 2000,
    "cut short": lambda content: content[: len(content) // 2],
    "a page of zeros": lambda content: content[:4096] + bytes(4096) + content[8192:],
    "its schema": lambda content: content.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_cache_is_rebuilt(tmp_path, kind):
    file = tmp_path / "cache.sqlite"
    assert (embed(file), embed(file)) == (50, 0)
    file.write_bytes(DAMAGE[kind](file.read_bytes()))
    with pytest.warns(UserWarning, match=r"cache\.sqlite was damaged"):
        assert (embed(file), embed(file)) == (50, 0)


def test_a_changed_value_is_computed_again(tmp_path):
    file = tmp_path / "cache.sqlite"
    embed(file)
    file.write_bytes(file.read_bytes().replace(np.float16(7).tobytes() * 8, bytes(16)))
    assert (embed(file), embed(file)) == (1, 0)
