import pytest

from stickgen.cloud.settings import pod_settings
from stickgen.cost.config import Config
from stickgen.errors import StickgenError
from stickgen.profiles import load_params
from stickgen.project import Project
from tests.scratch import CHECKOUT, set_params

SHIPPED = (CHECKOUT / "params.yaml").read_text()
ADAPTER = {"variant": "small", **vars(load_params(Project(CHECKOUT)).select().lora["small"])}


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        ("profiles.full.pretrain.small.epoch", 3, r"profiles.full.pretrain.small.epoch .*`epochs`"),
        ("profiles.quick.lora.large.rank", 0, r"profiles.quick.lora.large.rank is 0"),
        ("profiles.quick.sft.small.lr", "fast", r"profiles.quick.sft.small.lr has a wrong value"),
        ("profiles.quick.sft.small.lr", "nan", r"profiles.quick.sft.small.lr is nan"),
        ("profiles.quick.sft.small.lr", "${base_lr}", r"profiles.quick.sft.small.lr .*anchor"),
        ("profiles.quick.model.small.heads", 5, r"profiles.quick.model.small.width .*multiple"),
        ("profiles.quick.embed.encoder", "bert", r"embed.encoder is 'bert'.*minilm, clip"),
        ("profiles.quick.evaluate", {"seeds": 2, "samples": 1}, r"evaluate.max_clips is missing"),
        ("profiles.quick.lora.small.sources", "mine", r"lora.small.sources"),
        ("profiles.quick.lora.small.sources", {"a": 1}, r"params.yaml"),
        ("profile", "fast", r"profile is 'fast'.*quick, laptop, full"),
        ("adapters.007", ADAPTER, r"adapters.007 must be a name that starts with a letter"),
        ("adapters.true", ADAPTER, r"adapters.true must be a name"),
        ("version", 2, r"version is 2"),
    ],
)
def test_a_bad_setting_is_refused_with_its_path(tmp_path, key, value, complaint):
    (tmp_path / "params.yaml").write_text(SHIPPED)
    set_params(tmp_path, {key: value})
    with pytest.raises(StickgenError, match=complaint):
        load_params(Project(tmp_path))


def test_a_bom_crlf_and_a_bare_exponent_change_nothing(tmp_path):
    assert "2.0e-4" in SHIPPED
    (tmp_path / "params.yaml").write_bytes(SHIPPED.replace("2.0e-4", "2e-4").replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_params(Project(tmp_path)) == load_params(Project(CHECKOUT))


@pytest.mark.parametrize("word", ["12e4567", "1e3", "007", "010", "1_000", "0x1f", "12.10", "1:30", "no", "2026-01-02"])
def test_a_word_keeps_its_spelling_however_yaml_would_type_it(tmp_path, word):
    (tmp_path / "params.yaml").write_text(SHIPPED.replace("adapter_only: []", f"adapter_only: [{word}]"))
    assert load_params(Project(tmp_path)).select().curate.adapter_only == [word]
    (tmp_path / "config.yaml").write_text(f"pod:\n  volume: {word}\n  min_cuda: 12.10\n  retries: 010\n")
    pod = pod_settings(Config(tmp_path / "config.yaml"))
    assert (pod.volume, pod.min_cuda, pod.retries) == (word, "12.10", 10)


def test_a_key_set_twice_is_refused_with_its_line(tmp_path):
    (tmp_path / "params.yaml").write_text(SHIPPED.replace("profile: quick", "profile: quick\nprofile: full"))
    with pytest.raises(StickgenError, match=r"profile is set twice .*line 4"):
        load_params(Project(tmp_path))
