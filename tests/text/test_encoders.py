import numpy as np
import open_clip
import pytest
import torch
from safetensors.torch import save_file

from stickgen.data.shards import Shards
from stickgen.errors import StickgenError
from stickgen.text.encoders import open_encoder
from stickgen.text.settings import EmbedSettings
from stickgen.text.stage import embed
from tests import small

CPU = torch.device("cpu")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_clip_from_a_folder_agrees_with_open_clip(tmp_path):
    torch.manual_seed(0)
    reference = open_clip.create_model("ViT-B-32-quickgelu").eval()
    save_file(reference.state_dict(), tmp_path / "open_clip_model.safetensors")
    texts = ["a person waves", "Runs, then jumps over a box!", "jump"]
    with torch.no_grad():
        expected = reference.encode_text(open_clip.get_tokenizer("ViT-B-32-quickgelu")(texts)).numpy()
        projection = reference.text_projection.numpy()
    encoded = open_encoder("clip", str(tmp_path), CPU).encode(texts)
    (tmp_path / "open_clip_model.safetensors").unlink()
    assert encoded[0].shape == (1 + 5, 512)
    assert np.array([text[0] for text in encoded]) == pytest.approx(expected, abs=5e-3)
    assert np.array([text[-1] @ projection for text in encoded]) == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("kind", ["clip", "minilm"])
def test_missing_weights_are_refused_and_never_replaced(tmp_path, kind):
    with pytest.raises(StickgenError, match=f"{kind} text encoder could not be loaded"):
        open_encoder(kind, str(tmp_path), CPU)


def test_a_prompt_that_is_cut_gives_a_warning():
    with pytest.warns(UserWarning, match="cut to 77"):
        (encoded,) = open_encoder("minilm", MINILM, CPU).encode(["walks and " * 60])
    assert encoded.shape == (78, 384)


def test_embed_covers_mirrors_and_computes_only_what_is_new(tmp_path):
    (clip, _), settings = small.synthetic_windows(1)[0], EmbedSettings(MINILM, "minilm", rewordings=0)
    windows = [small.window(name, clip, "turns left", split="train") for name in "ab"]
    project = small.curated_project(tmp_path, windows)
    assert embed(project, settings, "cpu")["texts_computed"] == 2
    first = np.array(Shards(project.embedded)[1])
    small.curated_project(tmp_path, [*windows, small.window("c", clip, "jumps")])
    assert embed(project, settings, "cpu")["texts_computed"] == 1
    store = Shards(project.embedded)
    assert [row["text"] for row in store.rows] == ["jumps", "turns left", "turns right"]
    assert np.array_equal(store[2], first)
